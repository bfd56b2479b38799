// Replaces the file in its input with a copy in memory, then dispatches `snapshot`.
// Chromium refuses to send a file that changed on disk, and ignores the same file chosen again.

customElements.define("file-snapshot", class extends HTMLElement {
  constructor() {
    super();
    this.addEventListener("change", ({ target }) => this.#copyFile(target));
  }

  async #copyFile(input) {
    const [file] = input.files;
    if (!file) return;
    const content = await file.arrayBuffer();
    if (input.files[0] !== file) return;
    const transfer = new DataTransfer();
    transfer.items.add(new File([content], file.name, { type: file.type }));
    input.files = transfer.files;
    this.dispatchEvent(new Event("snapshot", { bubbles: true }));
  }
});
