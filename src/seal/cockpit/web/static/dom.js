// Strings only ever become text nodes. The page's policy makes any attempt to parse one as HTML throw.

export const byId = (id) => document.getElementById(id);

/** `el("b.title", {onclick}, "text", child)`. Children that are null, false or empty are left out. */
export function el(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/** Resolves to what was typed, to true if nothing had to be, or to null if the person backs out. */
export function ask({ title, text, yes, needsAnswer = false }) {
  const dialog = byId("question");
  byId("question-title").textContent = title;
  byId("question-text").textContent = text;
  byId("question-yes").textContent = yes;
  byId("question-no").onclick = () => dialog.close();
  Object.assign(byId("answer"), { hidden: !needsAnswer, required: needsAnswer, value: "" });
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? !needsAnswer || byId("answer").value.trim() : null);
  });
}
