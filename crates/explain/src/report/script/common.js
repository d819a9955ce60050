// What all parts of the page use. Text from the run reaches the page only as text nodes, never as markup.

const data = JSON.parse(document.getElementById("data").textContent);

const byId = (id) => document.getElementById(id);

/** A new element. Children that are null or false are left out. */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child) => child !== null && child !== false));
  return made;
}

function fill(parent, children) {
  const fragment = document.createDocumentFragment();
  for (const child of children) fragment.append(child);
  parent.replaceChildren(fragment);
}

/** A share from 0 to 1; nothing for none. */
function percent(share) {
  if (!share) return "";
  return share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`;
}

const withoutPackage = (name) => name.replace(/^[^:]*\./, "");

/** A link to a method, or plain text if the report has no room for that method. */
function methodLink(text, method, line) {
  if (!data.methods[method]) return element("span", "dim", text);
  const link = element("a", "", text);
  link.href = line ? `#m${method}:${line}` : `#m${method}`;
  return link;
}

const textOf = (id) => data.texts[id] ?? null;

const sharedLink = ([text, method, line]) => methodLink(textOf(text), method, line);

function detailsAndAdvice(details, advice) {
  return [
    details.length > 0 && element("div", "details", details.join("\n")),
    advice && element("div", "advice", advice),
  ];
}

/** Handles the keys that `actions` names, and leaves all others and all shortcuts to the browser. */
function onKeys(target, actions) {
  target.addEventListener("keydown", (event) => {
    if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
    if (actions[event.key](event) !== false) event.preventDefault();
  });
}

const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
