//! Draws the dispatch suite's results beside HotSpot's, as SVG.
//!
//! Each case is a row with a mark for each VM. The axis is logarithmic, so the gap between the marks is their ratio.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use super::report::{Report, Row};
use super::{dispatch, geometric_mean};
use crate::{Result, tools};

const MARGIN: f64 = 20.0;
const NAME_WIDTH: f64 = 190.0;
const AXIS_WIDTH: f64 = 205.0;
const RATIO_WIDTH: f64 = 45.0;
const PANEL_WIDTH: f64 = NAME_WIDTH + AXIS_WIDTH + RATIO_WIDTH + MARGIN;
const PANELS: usize = 2;
const HEADER_HEIGHT: f64 = 112.0;
const LINE_HEIGHT: f64 = 17.0;

/// The chart brings its own background, so it can be read on a page of any colour.
const STYLE: &str = "
text { font: 12px system-ui, 'Segoe UI', Helvetica, Arial, sans-serif; fill: #1f2328 }
.page { fill: #ffffff; stroke: #d1d9e0 } .title { font-size: 17px; font-weight: 600 } .quiet { fill: #59636e }
.end { text-anchor: end } .middle { text-anchor: middle } .grid { stroke: #e4e8ec } .gap { stroke-width: 2 }
.rung { fill: #0969da } .peer { fill: #ffffff; stroke: #59636e; stroke-width: 1.5 } .gap { stroke: #9ec5f5 }
text.lost, circle.lost { fill: #c2410c; font-weight: 600 } line.lost { stroke: #f5b183 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117; stroke: #3d444d } .quiet { fill: #9198a1 } .grid { stroke: #262c36 }
  .rung { fill: #4493f8 } .peer { fill: #0d1117; stroke: #9198a1 } .gap { stroke: #1f4f8f }
  text.lost, circle.lost { fill: #fb923c } line.lost { stroke: #8a4516 }
}";

#[derive(clap::Args)]
pub struct Options {
    /// What `cargo xtask bench dispatch --json` wrote
    json: PathBuf,
    /// The SVG file to write
    chart: PathBuf,
}

pub fn run(options: &Options) -> Result<()> {
    let shown = options.json.display();
    let json = std::fs::read(&options.json).map_err(|error| format!("{shown}: {error}"))?;
    let report = serde_json::from_slice(&json).map_err(|error| format!("{shown} holds no results: {error}"))?;
    tools::write(&options.chart, &draw(&report)?)?;
    print!("{}", dispatch::figures(&report));
    Ok(())
}

/// As the chart prints the ratio, so that no case is lost at "1.00".
fn is_lost(row: &Row) -> bool {
    row.ratios[0] >= 1.005
}

pub fn draw(report: &Report) -> Result<String> {
    let rows = dispatch::rows(report);
    let is_whole = |row: &&Row| [row.peers.len(), row.ratios.len()] == [report.peers.len(); 2];
    let Some(peer) = report.peers.first().filter(|_| !rows.is_empty() && rows.iter().all(is_whole)) else {
        return Err("the chart needs results of the dispatch suite at tier 2, with HotSpot's".into());
    };
    let exponents = || rows.iter().flat_map(|row| [row.rung.best, row.peers[0].best]).map(f64::log2);
    let axis = exponents().fold(0.0, f64::min).floor() as i32..=exponents().fold(1.0, f64::max).ceil() as i32;
    let mut svg = Svg { elements: String::new(), axis };
    svg.header(report, peer, &rows);
    let rows_in_panel = rows.len().div_ceil(PANELS);
    for (index, rows) in rows.chunks(rows_in_panel).enumerate() {
        svg.panel(MARGIN + index as f64 * PANEL_WIDTH, rows);
    }
    let (width, height) = (MARGIN + PANELS as f64 * PANEL_WIDTH, y_of(rows_in_panel) + MARGIN / 2.0);
    Ok(format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' viewBox='0 0 {width} {height}'>\n\
         <style>{STYLE}</style>\n<rect class='page' x='0.5' y='0.5' width='{}' height='{}' rx='6'/>\n{}</svg>\n",
        width - 1.0,
        height - 1.0,
        svg.elements
    ))
}

/// The middle of a row.
fn y_of(row: usize) -> f64 {
    HEADER_HEIGHT + row as f64 * LINE_HEIGHT
}

struct Svg {
    elements: String,
    /// Powers of two.
    axis: RangeInclusive<i32>,
}

impl Svg {
    fn header(&mut self, report: &Report, peer: &str, rows: &[&Row]) {
        self.text("title", MARGIN, 24.0, &format!("The cost of a call: Rung and {peer}"));
        let mean = geometric_mean(rows.iter().map(|row| row.ratios[0]));
        let many = dispatch::mean_of_many_receivers(rows, 0);
        let many = many.map(|(mean, _)| format!(", and {mean:.2} with three or more receivers")).unwrap_or_default();
        let summary = format!("Rung takes {mean:.2} of the time by geometric mean{many}.");
        self.text("", MARGIN, 47.0, &format!("{summary} {}, best of {}.", report.cpu, report.runs));
        let lost =
            format!("Rung, where it is slower: {} of {}", rows.iter().filter(|it| is_lost(it)).count(), rows.len());
        for (x, class, name) in [(0.0, "peer", peer), (100.0, "rung", "Rung"), (165.0, "lost", &lost)] {
            self.mark(class, MARGIN + x + 5.0, 68.0);
            self.text("", MARGIN + x + 15.0, 68.0, name);
        }
    }

    fn panel(&mut self, left: f64, rows: &[&Row]) {
        let (first, last) = (f64::from(*self.axis.start()), f64::from(*self.axis.end()));
        let x_of = |time: f64| left + NAME_WIDTH + AXIS_WIDTH * (time.log2() - first) / (last - first);
        let (right, heading) = (left + PANEL_WIDTH - MARGIN, y_of(0) - LINE_HEIGHT);
        self.text("quiet", left, heading, "nanoseconds, log scale");
        self.text("quiet end", right, heading, "ratio");
        for time in self.axis.clone().map(|exponent| 2f64.powi(exponent)) {
            self.text("quiet middle", x_of(time), heading, &time.to_string());
            self.line("grid", [x_of(time); 2], [y_of(0) - 8.0, y_of(rows.len() - 1) + 8.0]);
        }
        for (index, row) in rows.iter().enumerate() {
            let (y, lost) = (y_of(index), if is_lost(row) { "lost" } else { "" });
            let [rung, peer] = [row.rung.best, row.peers[0].best].map(x_of);
            self.text(lost, left, y, &row.short_name().replace('-', " "));
            self.line(&format!("gap {lost}"), [rung, peer], [y; 2]);
            self.mark("peer", peer, y);
            self.mark(&format!("rung {lost}"), rung, y);
            self.text(&format!("end {lost}"), right, y, &format!("{:.2}", row.ratios[0]));
        }
    }

    /// `y` is the middle of the letters.
    fn text(&mut self, class: &str, x: f64, y: f64, text: &str) {
        let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(char::is_control, " ");
        self.elements += &format!("<text class='{class}' x='{x:.1}' y='{:.1}'>{text}</text>\n", y + 4.0);
    }

    fn line(&mut self, class: &str, [x1, x2]: [f64; 2], [y1, y2]: [f64; 2]) {
        self.elements += &format!("<line class='{class}' x1='{x1:.1}' y1='{y1:.1}' x2='{x2:.1}' y2='{y2:.1}'/>\n");
    }

    fn mark(&mut self, class: &str, x: f64, y: f64) {
        self.elements += &format!("<circle class='{class}' cx='{x:.1}' cy='{y:.1}' r='4'/>\n");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lost_cases_stand_out_and_names_stay_text() {
        let report = Report::of_dispatch(&[("Won 3way", 2.0, 8.0), ("Lost<&", 3.0, 2.0)]);
        let saved = serde_json::from_str(&serde_json::to_string(&report).unwrap()).unwrap();
        let svg = draw(&saved).unwrap();
        let line_of = |text| svg.lines().find(|line| line.contains(text)).expect(text);
        assert!(line_of(">Lost&lt;&amp;<").contains("class='lost'") && line_of(">1.50<").contains("lost"));
        assert!(!line_of(">Won 3way<").contains("lost"));
        assert!(svg.contains("slower: 1 of 2") && svg.contains("and 0.25 with three"), "{svg}");
        assert!(draw(&Report::of_dispatch(&[])).is_err());
    }
}
