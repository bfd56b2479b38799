// Reads the files and directory trees of a drag-and-drop event.

/** Return `{ file, path }` for each file in `dataTransfer`, recursing into directories. */
export async function readDroppedFiles(dataTransfer) {
  const entries = [...dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  const files = [];
  for (const entry of entries) {
    for await (const file of walkEntry(entry)) files.push(file);
  }
  return files;
}

async function* walkEntry(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    yield { file, path: entry.fullPath.slice(1) };
    return;
  }
  const reader = entry.createReader();
  // `readEntries` returns at most 100 entries for each call, and none at the end.
  while (true) {
    const children = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!children.length) return;
    for (const child of children) yield* walkEntry(child);
  }
}
