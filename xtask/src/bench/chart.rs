//! Draws the dispatch suite's results beside HotSpot's, as SVG.
//!
//! Each case is a row with both times, and a bar from 1 to their ratio on a logarithmic axis.

use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use super::report::{Report, Row};
use super::{dispatch, geometric_mean};
use crate::{Result, tools};

const MARGIN: f64 = 20.0;
/// Where the columns of a panel end.
const RUNG_COLUMN: f64 = 222.0;
const PEER_COLUMN: f64 = 280.0;
const RATIO_COLUMN: f64 = 322.0;
const AXIS: Range<f64> = 340.0..460.0;
const PANEL_WIDTH: f64 = AXIS.end + 1.5 * MARGIN;
/// Each line of the grid is this many times the one before.
const GRID_STEP: f64 = 4.0;
const PANELS: usize = 2;
const HEADER_HEIGHT: f64 = 112.0;
const LINE_HEIGHT: f64 = 17.0;

/// The chart brings its own background, so it can be read on a page of any colour.
const STYLE: &str = "
text { font: 12px system-ui, 'Segoe UI', Helvetica, Arial, sans-serif; fill: #1f2328 }
.page { fill: #ffffff; stroke: #d1d9e0 } .title { font-size: 17px; font-weight: 600 } .quiet { fill: #59636e }
.end { text-anchor: end } .middle { text-anchor: middle } .grid { stroke: #d8dee4 } .level { stroke: #59636e }
.small { font-size: 10px } .won { fill: #0969da } .lost { fill: #c2410c }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117; stroke: #3d444d } .quiet { fill: #9198a1 }
  .grid { stroke: #2f3742 } .level { stroke: #9198a1 } .won { fill: #4493f8 } .lost { fill: #fb923c }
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
    let exponents = || rows.iter().map(|row| row.ratios[0].log(GRID_STEP));
    let axis = exponents().fold(-1.0, f64::min).floor() as i32..=exponents().fold(1.0, f64::max).ceil() as i32;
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
    /// Powers of [`GRID_STEP`].
    axis: RangeInclusive<i32>,
}

impl Svg {
    fn header(&mut self, report: &Report, peer: &str, rows: &[&Row]) {
        self.text("title", MARGIN, 24.0, &format!("The cost of a call: Rung and {peer}"));
        let mean = geometric_mean(rows.iter().map(|row| row.ratios[0]));
        let many = dispatch::mean_of_many_receivers(rows, 0);
        let many = many.map(|(mean, _)| format!(", and {mean:.2} with three or more receivers")).unwrap_or_default();
        let summary = format!("Rung takes {mean:.2} of the time by geometric mean{many}.");
        self.text("", MARGIN, 47.0, &format!("{summary} {}, {} runs.", report.cpu, report.runs));
        let lost = format!("Rung is slower: {} of {}", rows.iter().filter(|it| is_lost(it)).count(), rows.len());
        for (x, class, name) in [(MARGIN, "won", "Rung is level or faster"), (MARGIN + 180.0, "lost", &lost)] {
            self.bar(class, [x, x + 10.0], 68.0);
            self.text("", x + 16.0, 68.0, name);
        }
    }

    fn panel(&mut self, left: f64, rows: &[&Row]) {
        let (first, last) = (f64::from(*self.axis.start()), f64::from(*self.axis.end()));
        let x_of =
            |ratio: f64| left + AXIS.start + (AXIS.end - AXIS.start) * (ratio.log(GRID_STEP) - first) / (last - first);
        let heading = y_of(0) - LINE_HEIGHT;
        self.text("quiet", left, heading, "nanoseconds");
        for (column, name) in [(RUNG_COLUMN, "Rung"), (PEER_COLUMN, "HotSpot"), (RATIO_COLUMN, "ratio")] {
            self.text("quiet end", left + column, heading, name);
        }
        for exponent in self.axis.clone() {
            let (x, factor) = (x_of(GRID_STEP.powi(exponent)), GRID_STEP.powi(exponent.abs()));
            self.text("quiet middle small", x, heading, &format!("{}{factor}", if exponent < 0 { "1/" } else { "" }));
            self.rule(if exponent == 0 { "level" } else { "grid" }, x, [y_of(0) - 8.0, y_of(rows.len() - 1) + 8.0]);
        }
        for (index, row) in rows.iter().enumerate() {
            let (y, ratio) = (y_of(index), row.ratios[0]);
            let (words, bar) = if is_lost(row) { ("lost", "lost") } else { ("", "won") };
            self.text(words, left, y, &row.short_name().replace('-', " "));
            for (column, figure) in
                [(RUNG_COLUMN, row.rung.mean), (PEER_COLUMN, row.peers[0].mean), (RATIO_COLUMN, ratio)]
            {
                let decimals = if figure < 100.0 { 2 } else { 0 };
                self.text(&format!("end {words}"), left + column, y, &format!("{figure:.decimals$}"));
            }
            self.bar(bar, [x_of(ratio.min(1.0)), x_of(ratio.max(1.0))], y);
        }
    }

    /// `y` is the middle of the letters.
    fn text(&mut self, class: &str, x: f64, y: f64, text: &str) {
        let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace(char::is_control, " ");
        self.elements += &format!("<text class='{class}' x='{x:.1}' y='{:.1}'>{text}</text>\n", y + 4.0);
    }

    fn rule(&mut self, class: &str, x: f64, [top, bottom]: [f64; 2]) {
        self.elements += &format!("<path class='{class}' d='M{x:.1} {top:.1}V{bottom:.1}'/>\n");
    }

    fn bar(&mut self, class: &str, [left, right]: [f64; 2], y: f64) {
        self.elements += &format!("<path class='{class}' d='M{left:.1} {:.1}H{right:.1}v10H{left:.1}z'/>\n", y - 5.0);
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
