// The findings, the search, the colour scheme and the links.

document.title = `Rung: ${data.title}`;
byId("title").textContent = data.title;
fill(
  byId("summary"),
  data.summary.map(([name, value]) => element("div", "", element("dt", "", name), element("dd", "", value))),
);
fill(
  byId("notes"),
  data.notes.map((note) => element("div", "", note)),
);
fill(
  byId("finding-list"),
  data.findings.map((finding) => {
    const place = finding.place && methodLink(finding.place, finding.method, finding.line);
    const text = element(
      "div",
      "",
      element("strong", "", finding.title),
      place,
      element("div", "", finding.text),
      ...detailsAndAdvice(finding.details, finding.advice),
    );
    return element("li", "", element("span", "share", percent(finding.share)), text);
  }),
);

function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  methods.search(words);
  flame.search(words);
}

byId("search").oninput = () => {
  search();
  const section = byId("flame").getBoundingClientRect().top < innerHeight / 2 ? "flame" : "methods";
  byId(section).scrollIntoView();
};
onKeys(byId("search"), { Enter: methods.focusList, ArrowDown: methods.focusList });
onKeys(document, { "/": (event) => event.target !== byId("search") && byId("search").select() });

byId("theme").onclick = () => {
  const style = document.documentElement.style;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
};

function followLink() {
  const [, method, line] = location.hash.match(/^#m(\d+)(?::(\d+))?$/) ?? [];
  if (method) methods.open(Number(method), line ? Number(line) : null);
}

addEventListener("hashchange", followLink);
// A link to where the address already points changes no hash.
addEventListener("click", (event) => event.target.hash === location.hash && followLink());
search();
if (data.findings.length > 0) methods.choose(data.findings[0].method, data.findings[0].line);
followLink();
