//! Draws a sweep as SVG: a panel for each option, with time and code size over those of the defaults.

const MARGIN: f64 = 50.0;
const PANEL_WIDTH: f64 = 220.0;
const TOP: f64 = 60.0;
const HEIGHT: f64 = 220.0;
/// Between two lines of the grid.
const STEP: f64 = 0.1;

const STYLE: &str = "
text { font: 12px system-ui, 'Segoe UI', Helvetica, Arial, sans-serif; fill: #1f2328; text-anchor: middle }
rect { fill: #ffffff; stroke: #d1d9e0 } line { stroke: #e4e8ec } line.default { stroke: #59636e }
polyline { fill: none; stroke-width: 2 } polyline.time { stroke: #0969da } polyline.code { stroke: #c2410c }
circle.time, tspan.time { fill: #0969da } circle.code, tspan.code { fill: #c2410c }";

pub struct Point {
    pub value: u32,
    pub time: f64,
    pub code: f64,
}

pub struct Series {
    pub option: String,
    pub points: Vec<Point>,
}

pub fn draw(all: &[Series]) -> String {
    let ratios = || all.iter().flat_map(|series| &series.points).flat_map(|point| [point.time, point.code]);
    let lowest = (ratios().fold(1.0 - STEP, f64::min) / STEP).floor() as i32;
    let highest = (ratios().fold(1.0 + STEP, f64::max) / STEP).ceil() as i32;
    let y_of = |ratio: f64| TOP + HEIGHT * (f64::from(highest) - ratio / STEP) / f64::from(highest - lowest);
    let (width, height) = (MARGIN + all.len() as f64 * (PANEL_WIDTH + MARGIN), TOP + HEIGHT + MARGIN + 10.0);
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' viewBox='0 0 {width} {height}'>\n\
         <style>{STYLE}</style>\n<rect x='0.5' y='0.5' width='{}' height='{}' rx='6'/>\n\
         <text x='{}' y='30'><tspan class='time'>Time</tspan> and <tspan class='code'>code size</tspan> over those of \
         the defaults</text>\n",
        width - 1.0,
        height - 1.0,
        width / 2.0
    );
    for (index, Series { option, points }) in all.iter().enumerate() {
        let left = MARGIN + index as f64 * (PANEL_WIDTH + MARGIN);
        let x_of = |at: usize| left + PANEL_WIDTH * (at as f64 + 0.5) / points.len() as f64;
        for ratio in (lowest..=highest).map(|step| f64::from(step) * STEP) {
            let (y, class) = (y_of(ratio), if (ratio - 1.0).abs() < STEP / 2.0 { "default" } else { "" });
            svg +=
                &format!("<line class='{class}' x1='{left}' x2='{}' y1='{y:.1}' y2='{y:.1}'/>\n", left + PANEL_WIDTH);
            svg += &text(left - 16.0, y + 4.0, &format!("{ratio:.1}"));
        }
        svg += &text(left + PANEL_WIDTH / 2.0, TOP + HEIGHT + 42.0, option);
        svg.extend(
            points.iter().enumerate().map(|(at, it)| text(x_of(at), TOP + HEIGHT + 20.0, &it.value.to_string())),
        );
        svg += &curve("time", points.iter().enumerate().map(|(at, it)| (x_of(at), y_of(it.time))));
        svg += &curve("code", points.iter().enumerate().map(|(at, it)| (x_of(at), y_of(it.code))));
    }
    svg + "</svg>\n"
}

fn text(x: f64, y: f64, words: &str) -> String {
    format!("<text x='{x:.1}' y='{y:.1}'>{}</text>\n", words.replace('&', "&amp;").replace('<', "&lt;"))
}

fn curve(class: &str, places: impl Iterator<Item = (f64, f64)> + Clone) -> String {
    let corners: Vec<_> = places.clone().map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
    let marks = places.map(|(x, y)| format!("<circle class='{class}' cx='{x:.1}' cy='{y:.1}' r='3.5'/>\n"));
    format!("<polyline class='{class}' points='{}'/>\n", corners.join(" ")) + &marks.collect::<String>()
}

#[test]
fn a_larger_ratio_is_drawn_higher_and_names_stay_text() {
    let points = vec![Point { value: 4, time: 1.5, code: 0.5 }, Point { value: 8, time: 1.0, code: 1.0 }];
    let svg = draw(&[Series { option: "--a<b".to_owned(), points }]);
    assert!(svg.contains("<polyline class='time' points='105.0,60.0 215.0,170.0'/>"), "{svg}");
    assert!(svg.contains("<polyline class='code' points='105.0,280.0 215.0,170.0'/>") && svg.contains(">--a&lt;b<"));
}
