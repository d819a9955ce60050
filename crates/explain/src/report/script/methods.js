// The list of methods, and the chosen one's source, inlining tree and machine code.

const methods = (() => {
  const ROWS_AT_A_TIME = 200;
  const list = byId("method-list");
  const view = byId("view");
  const views = { source: sourceView, inlining: inliningView, code: codeView };
  const tabs = Object.keys(views);
  let listed = data.methods.map((_, index) => index);
  let chosen = { method: 0, line: null, tab: "source" };

  function listRow(index) {
    const method = data.methods[index];
    const name = element("span", "name", withoutPackage(method.name));
    const row = element(
      "div",
      "",
      element("span", "share", percent(method.own)),
      element("i", `t${method.kind}`),
      name,
    );
    Object.assign(row, { title: method.name, role: "option", tabIndex: -1, onclick: () => choose(index) });
    return row;
  }

  function extendList(length) {
    list.append(...listed.slice(list.childElementCount, length).map(listRow));
  }

  /** Marks the chosen method's row, which is also the one that Tab stops at. */
  function markList() {
    const position = listed.indexOf(chosen.method);
    extendList(position + ROWS_AT_A_TIME);
    [...list.children].forEach((row, at) => {
      row.ariaSelected = at === position;
      row.tabIndex = at === Math.max(position, 0) ? 0 : -1;
    });
    return list.children[position];
  }

  function search(words) {
    const remarksOf = (method) => method.remarks.flatMap((remark) => [remark.text, ...remark.details]).map(textOf);
    const allOf = (method) =>
      (method.all ??= [method.name, textOf(method.standing), ...remarksOf(method)].join("\n").toLowerCase());
    const hasAll = (text) => words.every((word) => text.includes(word));
    const found = [...data.methods.keys()].filter((index) => words.length === 0 || hasAll(allOf(data.methods[index])));
    const isNamed = (index) => hasAll(data.methods[index].name.toLowerCase());
    listed = [...found.filter(isNamed), ...found.filter((index) => !isNamed(index))];
    byId("method-count").textContent = words.length > 0 ? `${listed.length} found` : `${listed.length}, hottest first`;
    list.replaceChildren();
    list.scrollTop = 0;
    if (listed.length > 0) choose(listed[0]);
  }

  function choose(index, line = null, tab = chosen.tab) {
    const method = data.methods[index];
    if (!method) return;
    chosen = { method: index, line, tab };
    byId("method-name").textContent = method.name;
    const time = method.total
      ? `${percent(method.own) || "0%"} of the time, ${percent(method.total)} with its callees. `
      : "";
    byId("method-standing").textContent = `${time}It ${textOf(method.standing)}.`;
    for (const name of tabs)
      Object.assign(byId(`tab-${name}`), { ariaSelected: name === tab, tabIndex: name === tab ? 0 : -1 });
    fill(view, views[tab](method));
    view.scrollTop = (view.querySelector(".target")?.offsetTop ?? 0) - view.clientHeight / (line ? 3 : 8);
    const row = markList();
    if (row) list.scrollTop += scrollNeeded(row.getBoundingClientRect(), list.getBoundingClientRect());
    return row;
  }

  const scrollNeeded = (inner, outer) => Math.min(inner.top - outer.top, Math.max(inner.bottom - outer.bottom, 0));

  function row(share, most, number, text) {
    const bar = element("span", "share", percent(share));
    if (share) bar.style.setProperty("--bar", `${(100 * share) / most}%`);
    return element("div", "row", bar, element("span", "number", number), text);
  }

  function remarkBox(remark) {
    const inside = remark.inside ? element("span", "", "in ", sharedLink(remark.inside), ": ") : null;
    const rest = detailsAndAdvice(remark.details.map(textOf), textOf(remark.advice));
    return element("div", `remark ${remark.tone}`, inside, element("span", "text", textOf(remark.text)), ...rest);
  }

  /** The whole file with the remarks of all its methods; without the text, the method's own annotated lines. */
  function sourceView(method) {
    const file = data.files[method.file];
    const spots = new Map();
    const spot = (key) => spots.get(key) ?? spots.set(key, { share: 0, remarks: [] }).get(key);
    for (const other of file ? data.methods.filter((other) => other.file === method.file) : [method]) {
      for (const [key, share] of other.lines) spot(key).share += share;
      for (const remark of other.remarks) spot(remark.line ?? remark.bci).remarks.push(remark);
    }
    const most = Math.max(...[...spots.values()].map(({ share }) => share));
    const rows = method.shown ? [element("p", "", `The remarks on this method are about ${method.shown}.`)] : [];
    if (!file) rows.push(element("p", "", method.no_source));
    for (const [first, text] of file?.pieces ?? [])
      text.split("\n").forEach((line, offset) => (spot(first + offset).text = line));

    let previous = 0;
    for (const key of [...spots.keys()].sort((a, b) => a - b)) {
      const { share, remarks, text } = spots.get(key);
      if (file && key > previous + 1) rows.push(row(0, 0, "⋯", ""));
      const line = row(share, most, method.line === null ? `bci ${key}` : `${key}`, text ?? "");
      line.classList.toggle("target", key === (chosen.line ?? (file && method.line)));
      rows.push(line, ...remarks.map(remarkBox));
      previous = key;
    }
    return rows;
  }

  function inliningView(method) {
    if (!method.shown) return [element("p", "", "It has no tier 2 code.")];
    if (!method.tree) return [element("p", "", "The page has no room for its tree. --print-inlining shows it.")];
    if (method.tree.length === 0) return [element("p", "", "It makes no calls.")];
    const rows = method.tree.map(([depth, label, callee, tone, verdict]) => {
      const parts = [
        element("span", "dim", `${textOf(label)}  `),
        sharedLink(callee),
        element("span", "text", `  ${textOf(verdict)}`),
      ];
      const call = element("div", `call ${tone}`, ...parts);
      call.style.paddingLeft = `${1 + 1.6 * depth}em`;
      return call;
    });
    return [element("p", "", `The calls in ${method.shown}.`), ...rows];
  }

  function codeView(method) {
    const host = method.host
      ? [element("p", "", "Its hottest code is part of that of ", sharedLink(method.host), ".")]
      : [];
    if (method.code.length === 0) return method.host ? host : [element("p", "", data.no_code)];
    const most = Math.max(...method.code.map(([share]) => share));
    const rows = method.code.map(([share, text]) =>
      row(share, most, "", element("span", text.startsWith(";") ? "dim" : "", text)),
    );
    rows[method.code.findIndex(([share]) => share === most)].classList.add("target");
    return [...host, ...rows];
  }

  function step(by) {
    choose(listed[clamp(listed.indexOf(chosen.method) + by, 0, listed.length - 1)])?.focus({ preventScroll: true });
  }

  function showTab(tab) {
    choose(chosen.method, chosen.line, tab);
    byId(`tab-${tab}`).focus();
  }

  const nextTab = (by) => showTab(tabs.at((tabs.indexOf(chosen.tab) + by) % tabs.length));

  list.onscroll = () => {
    if (list.scrollTop + 2 * list.clientHeight > list.scrollHeight) extendList(list.childElementCount + ROWS_AT_A_TIME);
  };
  onKeys(list, {
    ArrowDown: () => step(1),
    ArrowUp: () => step(-1),
    PageDown: () => step(20),
    PageUp: () => step(-20),
    Home: () => step(-Infinity),
    End: () => step(Infinity),
  });
  for (const tab of tabs) byId(`tab-${tab}`).onclick = () => showTab(tab);
  onKeys(byId("tabs"), { ArrowRight: () => nextTab(1), ArrowLeft: () => nextTab(-1) });

  return {
    search,
    choose,
    focusList: () => step(0),
    /** Brings a method's source into view. */
    open(index, line) {
      choose(index, line, "source");
      byId("methods").scrollIntoView();
      view.focus({ preventScroll: true });
    },
  };
})();
