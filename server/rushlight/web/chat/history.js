// The list of kept conversations: search, rename, export and delete.

import { path, query } from "../shared/api.js";
import { byId, el, onClick, say, setChildren } from "../shared/dom.js";
import { iconButton } from "../shared/icons.js";
import { inquire, toastFailure } from "../shared/messages.js";
import { download } from "../shared/taking.js";
import { asMarkdown } from "./export.js";

const PAGE_SIZE = 50;
const DAY_SECONDS = 86_400;
const PERIODS = [
  [0, "Today"],
  [1, "Yesterday"],
  [7, "This past week"],
  [Infinity, "Earlier"],
];

/** `onDeleted(id)` follows a deletion, and `onListed()` each new list. */
export function createHistory(api, chat, { onDeleted, onListed }) {
  const [search, menu] = [byId("chat-search"), byId("chat-menu")];
  let [chats, limit, latest, subject] = [[], PAGE_SIZE, 0, null];

  async function refresh() {
    const thisRefresh = ++latest;
    try {
      const found = await api.get(`chats?${query({ query: search.value.trim(), limit })}`);
      if (thisRefresh !== latest) return;
      chats = found.data;
      byId("more-chats").hidden = !found.has_more;
      const emptiness = search.value.trim()
        ? "No conversation matches."
        : "Your conversations will be kept here.";
      say(byId("chats-note"), chats.length ? "" : emptiness);
    } catch (error) {
      if (!chats.length) say(byId("chats-note"), error.message);
    }
    render();
    onListed();
  }

  function render() {
    const rows = chats.flatMap((each, at) => {
      const period = periodOf(each);
      const isFirst = !at || periodOf(chats[at - 1]) !== period;
      return isFirst ? [el("li", { class: "period", "data-id": period }, period), row(each)] : [row(each)];
    });
    setChildren(byId("chats"), rows);
  }

  function row({ id, title, match }) {
    const isOpen = location.hash === `#/chats/${id}`;
    const label = [el("bdi", {}, title), match && el("bdi", { class: "hint" }, match)];
    const more = iconButton("more", `Options for ${title}`, (event) =>
      showMenu({ id, title }, event.currentTarget),
    );
    const link = el("a", { href: `#/chats/${id}`, title, "aria-current": isOpen && "page" }, label);
    return el("li", { "data-id": id, class: chat.runningIn() === id && "running" }, link, more);
  }

  function showMenu(about, button) {
    subject = about;
    menu.showPopover();
    const { bottom, right } = button.getBoundingClientRect();
    menu.style.left = `${Math.max(right - menu.offsetWidth, 8)}px`;
    menu.style.top = `${Math.min(bottom, innerHeight - menu.offsetHeight - 8)}px`;
    menu.querySelector("button").focus();
  }

  function offer(id, act) {
    onClick(id, () => {
      menu.hidePopover();
      act(subject, path`chats/${subject.id}`).then(refresh, toastFailure);
    });
  }

  const fileName = (title) =>
    title
      .replace(/[^\p{L}\p{N} _-]+/gu, " ")
      .trim()
      .slice(0, 80) || "conversation";

  offer("rename-chat", async ({ title: value }, route) => {
    const title = await inquire({
      heading: "Rename this conversation",
      field: "Name",
      value,
      action: "Rename",
    });
    if (title) await api.post(route, { title });
  });
  offer("export-markdown", async ({ title }, route) =>
    download(`${fileName(title)}.md`, asMarkdown(await api.get(route))),
  );
  offer("export-json", async ({ title }, route) =>
    download(`${fileName(title)}.json`, JSON.stringify(await api.get(route), null, 2)),
  );
  offer("delete-chat", async ({ id, title }, route) => {
    const text = `“${title}” is erased from the data folder, and cannot be brought back.`;
    if (!(await inquire({ heading: "Delete this conversation?", text, action: "Delete" }))) return;
    await chat.abandon(id);
    await api.delete(route);
    onDeleted(id);
  });
  menu.addEventListener("keydown", ({ key, target }) => {
    ({ ArrowDown: target.nextElementSibling, ArrowUp: target.previousElementSibling })[key]?.focus();
  });
  menu.addEventListener(
    "focusout",
    ({ relatedTarget: next }) => next && !menu.contains(next) && setTimeout(() => menu.togglePopover(false)),
  );
  search.addEventListener("input", () => {
    limit = PAGE_SIZE;
    refresh();
  });
  onClick("more-chats", () => {
    limit += PAGE_SIZE;
    refresh();
  });
  return { refresh, render, titleOf: (id) => chats.find((each) => each.id === id)?.title };
}

function periodOf({ updated_at: updated }) {
  const midnight = new Date().setHours(0, 0, 0, 0) / 1000;
  return PERIODS.find(([days]) => updated >= midnight - days * DAY_SECONDS)[1];
}
