// Compiles, deoptimizations and the heap, over the run.

(() => {
  const { intervals, interval_us: step } = data.timeline;
  const [WIDTH, LEFT, RIGHT, BAND, GAP] = [1400, 170, 20, 64, 16];
  const columnWidth = (WIDTH - LEFT - RIGHT) / intervals.length;
  const left = (index) => LEFT + index * columnWidth;
  const floor = (band) => (band + 1) * (BAND + GAP);
  const seconds = (index) =>
    step * intervals.length < 2e6 ? `${(index * step) / 1e3} ms` : `${((index * step) / 1e6).toFixed(2)} s`;
  const megabytes = (bytes) => `${(bytes / 2 ** 20).toFixed(1)} MB`;
  const mostOf = (measure) => Math.max(0, ...intervals.map(measure));

  function shape(tag, attributes, text = "") {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.textContent = text;
    return made;
  }

  const svg = shape("svg", { viewBox: `0 0 ${WIDTH} ${floor(3) + 30}`, "aria-hidden": true });

  function label(band, name, scale) {
    svg.append(shape("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: floor(band), y2: floor(band) }));
    svg.append(shape("text", { x: 14, y: floor(band) - 34, style: "fill: var(--text)" }, name));
    svg.append(shape("text", { x: 14, y: floor(band) - 18 }, scale));
  }

  function bars(band, field, most, className) {
    intervals.forEach((interval, index) => {
      if (!interval[field]) return;
      const height = Math.max(2, (BAND * interval[field]) / most);
      svg.append(
        shape("rect", { class: className, x: left(index), y: floor(band) - height, width: columnWidth * 0.85, height }),
      );
    });
  }

  [
    ["tier1", "Tier 1 compiles", "t1"],
    ["tier2", "Tier 2 compiles", "t2"],
    ["deopts", "Deoptimizations", "t0"],
  ].forEach(([field, name, className], band) => {
    const most = mostOf((interval) => interval[field]);
    label(band, name, most ? `up to ${most} in ${step / 1e3} ms` : "none");
    bars(band, field, most, className);
  });

  const largestHeap = mostOf((interval) => interval.used_before);
  label(3, "Heap around collections", largestHeap ? `up to ${megabytes(largestHeap)}` : "no collection");
  bars(3, "used_before", largestHeap, "t4");
  bars(3, "used_after", largestHeap, "t3");

  for (let index = 0; index < intervals.length; index += Math.ceil(intervals.length / 10)) {
    svg.append(shape("text", { x: left(index), y: floor(3) + 20 }, seconds(index)));
  }

  const cursor = shape("rect", { class: "cursor", x: 0, y: GAP / 2, width: 0, height: floor(3) - GAP / 2 });
  let moment = -1;

  function point(index) {
    moment = clamp(index, 0, intervals.length - 1);
    cursor.setAttribute("x", left(moment));
    cursor.setAttribute("width", columnWidth);
    const it = intervals[moment];
    const heap = `; ${it.collections} collections in ${it.pause_us / 1e3} ms, from ${megabytes(it.used_before)} to ${megabytes(it.used_after)} of ${megabytes(it.capacity)}`;
    const compiles = `${it.tier1} compiles for tier 1 and ${it.tier2} for tier 2; ${it.deopts} deoptimizations`;
    byId("moment").textContent = `At ${seconds(moment)}: ${compiles}${it.collections ? heap : ""}.`;
  }

  svg.append(cursor);
  svg.onmousemove = (event) => {
    const box = svg.getBoundingClientRect();
    point(Math.floor((((event.clientX - box.left) * WIDTH) / box.width - LEFT) / columnWidth));
  };
  byId("chart").append(svg);
  onKeys(byId("chart"), { ArrowRight: () => point(moment + 1), ArrowLeft: () => point(moment - 1) });
})();
