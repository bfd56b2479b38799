// Renders the progress of the upload queue as a notice.
import { createDismissButton, createElement, createList } from "./dom.js";
import { formatMessage } from "./utils.js";

/** A transfer rate that is measured over a shorter time is too noisy for an estimate. */
const MIN_ELAPSED_SECONDS = 2;
/** An estimate of at least this many seconds is shown in minutes. */
const MINUTES_THRESHOLD_SECONDS = 90;

/** Create the notice for `progress`. Once the queue is empty, its button calls `onDismiss`. */
export function createProgressNotice(progress, onDismiss) {
  const { fileCount, finishedCount, totalBytes, sentBytes, errorMessages, retryMessage } = progress;
  const hasError = retryMessage || errorMessages.length;
  const notice = createElement("div", { className: hasError ? "notice error" : "notice" });
  if (finishedCount < fileCount) {
    const properties = { max: totalBytes || 1, value: sentBytes, ariaLabel: gettext("Uploaded") };
    notice.append(createElement("progress", properties), " ", describeProgress(progress));
  } else {
    notice.append(describeResult(progress), createDismissButton(onDismiss));
  }
  if (errorMessages.length) {
    const prefix = gettext("Not uploaded:");
    notice.append(createList(errorMessages.map((message) => `${prefix} ${message}`)));
  }
  return notice;
}

function describeProgress(progress) {
  const { fileCount, finishedCount, retryMessage } = progress;
  const template = gettext("Uploading: %(done)s of %(total)s files.");
  const counts = formatMessage(template, { done: finishedCount, total: fileCount });
  if (retryMessage) return `${counts} ${retryMessage} ${gettext("Trying again…")}`;
  const advice = gettext("You can go on working; keep this tab open.");
  return `${counts} ${describeRemainingTime(progress)} ${advice}`;
}

function describeRemainingTime({ startTime, totalBytes, sentBytes }) {
  const elapsedSeconds = (Date.now() - startTime) / 1000;
  if (elapsedSeconds < MIN_ELAPSED_SECONDS || sentBytes <= 0) return "";
  const seconds = Math.ceil((elapsedSeconds * (totalBytes - sentBytes)) / sentBytes);
  const unit = seconds < MINUTES_THRESHOLD_SECONDS ? "second" : "minute";
  const value = unit === "second" ? seconds : Math.round(seconds / 60);
  const options = { style: "unit", unit, unitDisplay: "long" };
  const time = value.toLocaleString(document.documentElement.lang, options);
  return formatMessage(gettext("About %(time)s left."), { time });
}

function describeResult({ fileCount, existingCount, supersededCount, errorMessages }) {
  const count = fileCount - existingCount - errorMessages.length;
  const templates = [ngettext("%(count)s file uploaded.", "%(count)s files uploaded.", count)];
  if (existingCount) templates.push(gettext("The batch had %(known)s already."));
  if (supersededCount) {
    templates.push(ngettext(
      "%(superseded)s has been superseded, and stays so. To use it again, open the batch.",
      "%(superseded)s have been superseded, and stay so. To use them again, open the batch.",
      supersededCount,
    ));
  }
  const values = { count, known: existingCount, superseded: supersededCount };
  return formatMessage(templates.join(" "), values);
}
