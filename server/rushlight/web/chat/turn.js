// One turn on the page: the question, which can be edited, and its answer, running or finished.

import { markSentences } from "../markdown/marks.js";
import { renderMarkdown } from "../markdown/render.js";
import { el, say, setChildren } from "../shared/dom.js";
import { iconButton } from "../shared/icons.js";
import { copyButton } from "../shared/taking.js";
import { caveats, doubts, figures, isBroken, setback, sourceList } from "./answer.js";
import { dropEdit, editOf, keepEdit } from "./edits.js";

const UNANSWERED = "This message has no answer, so the model does not see it when you go on.";

/** `actions` has `askAgain(question, options)`, `discard()`, `keepAttempt()` and `showSource(source, citations)`. */
export function createTurnView(turn, actions) {
  const [thoughts, phase] = [el("p", { class: "hint" }), el("p", { class: "phase" })];
  const reasoning = el("details", {}, el("summary", { class: "hint" }, "Reasoning"), thoughts);
  const prose = el("div", { class: "prose" });
  const answer = el("article", { class: "answer", "aria-label": "Answer" }, reasoning, prose, phase);
  const question = questionOf(turn, actions);
  let isFinished = false;

  function draw() {
    if (isFinished) return;
    isFinished = !turn.phase;
    reasoning.hidden = !turn.reasoning;
    thoughts.textContent = turn.reasoning;
    say(phase, turn.answer ? "" : turn.phase);
    answer.ariaBusy = isFinished ? null : "true";
    const { nodes, leaves } = renderMarkdown(turn.answer);
    if (!isFinished) return setChildren(prose, nodes);
    const sourceOf = (citation) => turn.sources.find(({ number }) => number === citation.source) ?? citation;
    markSentences(turn.answer, leaves, turn, (citation) =>
      actions.showSource(sourceOf(citation), [citation]),
    );
    prose.replaceChildren(...nodes);
    answer.append(...ending(turn, actions).filter(Boolean));
    question.classList.toggle("unsent", !turn.answer);
  }

  return { node: el("div", { class: "turn" }, question, answer), draw };
}

function ending(turn, { askAgain, discard, keepAttempt, showSource }) {
  const hasFailed = isBroken(turn) || (turn.attempt?.question === turn.question && isBroken(turn.attempt));
  const offer = (label, click, kind) => el("button", { class: kind, click }, label);
  const foundNothing = turn.report?.stop_reason === "no_match";
  return [
    doubts(turn),
    sourceList(turn, showSource),
    ...caveats(turn),
    turn.problem && el("p", { class: "problem", role: "alert" }, turn.problem),
    !turn.answer && el("p", { class: "hint" }, el("strong", {}, "Not sent. "), UNANSWERED),
    ...(turn.attempt ? setback(turn.attempt, keepAttempt) : []),
    el(
      "div",
      { class: "actions" },
      hasFailed && offer("Try again", () => askAgain(turn.question)),
      !turn.answer && offer("Discard", discard, "quiet"),
      foundNothing &&
        turn.model &&
        offer("Ask without my documents", () => askAgain(turn.question, { grounded: false })),
      turn.answer && copyButton("Copy answer", turn.answer),
      !hasFailed && iconButton("again", "Regenerate", () => askAgain(turn.question)),
      el("span", { class: "hint figures" }, figures(turn)),
    ),
  ];
}

function questionOf(turn, { askAgain }) {
  const edit = iconButton("edit", "Edit message", showEditor);
  const shown = [
    turn.about?.path && el("p", { class: "hint" }, "About ", el("bdi", {}, turn.about.path)),
    el(
      "div",
      { class: "said" },
      el("div", { class: "actions" }, copyButton("Copy message", turn.question), edit),
      el("p", { class: "question", dir: "auto" }, turn.question),
    ),
  ].filter(Boolean);
  const node = el("div", { class: "asked" }, shown);

  function cancel() {
    dropEdit(turn);
    node.replaceChildren(...shown);
    edit.focus();
  }

  function showEditor() {
    const submit = (event) => {
      event.preventDefault();
      if (input.value.trim()) askAgain(input.value.trim());
    };
    const keydown = (event) => {
      if (isSendKey(event)) submit(event);
      if (event.key === "Escape" && !event.isComposing) cancel();
    };
    const input = el(
      "textarea",
      { "aria-label": "Edited text", dir: "auto", keydown, input: () => keepEdit(turn, input.value) },
      editOf(turn) ?? turn.question,
    );
    const buttons = [
      el("button", { type: "button", click: cancel }, "Cancel"),
      el("button", { class: "primary" }, "Save and send"),
    ];
    node.replaceChildren(
      el("form", { class: "writing", submit }, input, el("div", { class: "row end" }, buttons)),
    );
    input.focus();
    input.selectionStart = input.value.length;
  }

  if (editOf(turn) && editOf(turn).trim() !== turn.question) showEditor();
  return node;
}

export const isSendKey = (event) => event.key === "Enter" && !event.shiftKey && !event.isComposing;
