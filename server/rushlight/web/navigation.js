// Which view is shown. The address says: #/documents, #/chats/ID, or neither for a new conversation.

import { byId, onClick, say } from "./shared/dom.js";

const DOCUMENTS = "#/documents";
const CHAT = /^#\/chats\/([\w-]{1,64})$/;

export function createNavigation({ chat, history, documents, source }) {
  const chatInAddress = () => CHAT.exec(location.hash)?.[1];
  const setAddress = (hash, how = "replaceState") => window.history[how](null, "", hash);

  function showTitle() {
    const { id, title } = chat.shown();
    const name =
      location.hash === DOCUMENTS ? "Documents" : chatInAddress() && (history.titleOf(id) ?? title);
    say(byId("view-title"), name || "New chat");
  }

  async function follow() {
    const isDocuments = location.hash === DOCUMENTS;
    showMenu(false);
    source.close();
    byId("documents-view").hidden = !isDocuments;
    byId("chat-view").hidden = byId("model-picker").hidden = isDocuments;
    byId("open-documents").ariaCurrent = isDocuments ? "page" : null;
    history.render();
    if (isDocuments) documents.refresh();
    else if (!(await chat.open(chatInAddress()))) {
      setAddress("#/");
      await chat.open();
    }
    showTitle();
  }

  /** `about` keeps its questions to one file or folder. */
  async function newChat(about = null) {
    setAddress("#/", location.hash === "#/" ? "replaceState" : "pushState");
    chat.composer.keepTo(about);
    await follow();
    chat.composer.focus();
  }

  /** A narrow screen shows either the sidebar or the view. A wide one always shows both. */
  function showMenu(shown) {
    const hadFocus = byId("sidebar").contains(document.activeElement);
    if (document.body.classList.contains("in-menu") === shown) return;
    document.body.classList.toggle("in-menu", shown);
    if (shown || hadFocus) byId(shown ? "close-menu" : "open-menu").focus();
  }

  window.addEventListener("hashchange", follow);
  onClick("new-chat", () => newChat());
  onClick("open-menu", () => showMenu(true));
  onClick("close-menu", () => showMenu(false));
  onClick("skip", () => (byId("chat-view").hidden ? byId("files") : byId("message")).focus());
  // A link to the view that is shown already changes no address.
  onClick("sidebar", ({ target }) => target.closest("a") && showMenu(false));
  byId("sidebar").addEventListener("keydown", ({ key }) => key === "Escape" && showMenu(false));
  return {
    follow,
    newChat,
    showTitle,
    reloadChat: () => chatInAddress() && chat.open(chatInAddress()),
    nameChat(id) {
      setAddress(`#/chats/${id}`);
      history.render();
    },
  };
}
