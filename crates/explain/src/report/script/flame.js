// The samples as a tree of frames, each as wide as its share of the time.

const flame = (() => {
  const [ROW, NARROWEST] = [18, 0.002];
  const KINDS = ["interpreted", "in tier 1", "in tier 2", "inlined", "outside Java code"];
  const box = byId("frames");
  const root = buildTree();
  let [zoomed, cursor, words] = [root, root, []];
  let drawn = new Map();

  /** The data lists the frames depth first. */
  function buildTree() {
    const path = [];
    for (const [depth, name, kind, weight] of data.flame.frames) {
      const [text, method] = data.flame.names[name];
      const frame = { text, method, kind, weight, depth, parent: path[depth - 1], children: [] };
      frame.parent?.children.push(frame);
      path[depth] = frame;
    }
    return path[0];
  }

  function place(frame, left, width) {
    const span = element("span", `t${frame.kind}`, width > 0.012 && withoutPackage(frame.text));
    span.classList.toggle("match", words.length > 0 && words.every((word) => frame.text.toLowerCase().includes(word)));
    span.style.cssText = `top: ${frame.depth * ROW}px; left: ${100 * left}%; width: ${100 * width}%`;
    span.onmouseenter = () => describe(frame);
    span.onclick = () => zoom(frame);
    drawn.set(frame, span);
  }

  function draw() {
    drawn = new Map();
    for (let frame = zoomed.parent; frame; frame = frame.parent) place(frame, 0, 1);
    const pending = [[zoomed, 0]];
    let deepest = 0;
    while (pending.length > 0) {
      let [frame, left] = pending.pop();
      place(frame, left, frame.weight / zoomed.weight);
      deepest = Math.max(deepest, frame.depth);
      for (const child of frame.children) {
        if (child.weight / zoomed.weight >= NARROWEST) pending.push([child, left]);
        left += child.weight / zoomed.weight;
      }
    }
    box.style.height = `${(deepest + 1) * ROW + 2}px`;
    fill(box, drawn.values());
    drawn.get(cursor)?.classList.add("cursor");
  }

  function describe(frame) {
    const kind = frame === root ? "" : `, ${KINDS[frame.kind]}`;
    fill(byId("frame"), [
      methodLink(frame.text, frame.method),
      `${kind}: ${percent(frame.weight / root.weight)} of the time`,
    ]);
  }

  function moveTo(frame) {
    if (!drawn.has(frame)) return;
    drawn.get(cursor)?.classList.remove("cursor");
    cursor = frame;
    drawn.get(frame).classList.add("cursor");
    drawn.get(frame).scrollIntoView({ block: "nearest" });
    describe(frame);
  }

  function zoom(frame) {
    zoomed = frame;
    draw();
    moveTo(frame);
  }

  const sibling = (by) => cursor.parent?.children[cursor.parent.children.indexOf(cursor) + by];

  if (!root) {
    box.append(element("p", "dim", "The log has no samples. Record it with --profile or --report."));
    return { search() {} };
  }
  onKeys(box, {
    ArrowUp: () => moveTo(cursor.parent),
    ArrowDown: () => moveTo(cursor.children.find((child) => drawn.has(child))),
    ArrowLeft: () => moveTo(sibling(-1)),
    ArrowRight: () => moveTo(sibling(1)),
    Enter: () => zoom(cursor),
    Escape: () => zoom(root),
    s: () => byId("frame").querySelector("a")?.click(),
  });
  return {
    search(typed) {
      words = typed;
      draw();
    },
  };
})();
