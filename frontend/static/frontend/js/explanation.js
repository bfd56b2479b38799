// "Why this type?": overlays the model's saliency map and most influential words on a page.
import { createElement } from "./dom.js";
import { fetchJson, getApiUrl, sendJson } from "./http.js";
import { formatMessage, sleepMs } from "./utils.js";

const POLL_INTERVAL_MS = 300;

/** Show the explanation for the current page of the review card `card`, or hide it if shown. */
export async function toggleExplanation(card) {
  const caption = card.querySelector(".why");
  const viewer = card.querySelector("page-viewer");
  if (!caption || caption.ariaBusy) return;
  if (card.querySelector(".marks")) {
    viewer.setHighlights([]);
    caption.replaceChildren();
    return;
  }
  const { pageIndex } = viewer;
  caption.ariaBusy = "true";
  caption.textContent = gettext("Working it out…");
  try {
    const explanation = await fetchExplanation({
      document: card.dataset.document,
      page: pageIndex + 1,
      type: caption.dataset.about,
    });
    if (viewer.pageIndex === pageIndex) {
      viewer.setHighlights(explanation.words, explanation.overlay);
    }
    caption.replaceChildren(...createCaptionNodes(explanation));
  } catch (error) {
    caption.textContent = error.message;
  }
  caption.ariaBusy = null;
}

/** Request an explanation, and poll until a worker has computed it. */
async function fetchExplanation(parameters) {
  const url = getApiUrl("explanations/");
  let explanation = await sendJson(url, parameters);
  while (!explanation.done) {
    await sleepMs(POLL_INTERVAL_MS);
    explanation = await fetchJson(`${url}${explanation.id}/`);
  }
  if (explanation.problem) {
    throw new Error(`${gettext("That did not work:")} ${explanation.problem}`);
  }
  return explanation;
}

function createCaptionNodes({ type, overlay, words }) {
  const rankedWords = words.toSorted((a, b) => b.weight - a.weight);
  const terms = [...new Set(rankedWords.map((word) => word.text))];
  const overlayTemplate = gettext("For “%(type)s”, the orange areas weighed most.");
  return [
    overlay ? formatMessage(overlayTemplate, { type }) : "",
    " ",
    terms.length ? gettext("The boxed words spoke for it:") : gettext("No single word counted."),
    ...terms.flatMap((term, index) => [index > 0 ? " · " : " ", createElement("mark", {}, term)]),
  ];
}
