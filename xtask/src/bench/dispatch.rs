//! What the dispatch suite says about the cost of abstraction, beyond each case's ratio.

use super::geometric_mean;
use super::report::{Report, Row};
use super::suites::Case;

pub const SUITE: &str = "dispatch";
const PLAIN_FORMS: [&str; 2] = ["Abstract", "Interface"];
const HAND_MADE_FORMS: [&str; 3] = ["Switch", "IfElse", "Peeled"];

/// Whether [`figures`] may hold the two against each other, so that they have to be timed side by side.
pub fn are_rivals(a: &Case, b: &Case) -> bool {
    let is_form = |case: &Case| PLAIN_FORMS.iter().chain(&HAND_MADE_FORMS).any(|form| *form == case.words[0]);
    let are_alike = if is_form(a) { is_form(b) && a.words[1..] == b.words[1..] } else { a.words[0] == b.words[0] };
    a.suite == SUITE && b.suite == SUITE && are_alike
}

/// The suite's rows at tier 2.
pub fn rows(report: &Report) -> Vec<&Row> {
    report.rows.iter().filter(|row| row.suite == SUITE && row.tier == 2).collect()
}

/// A case's class, and its other words.
pub fn split_name(row: &Row) -> (&str, &str) {
    row.short_name().split_once('-').unwrap_or((row.short_name(), ""))
}

/// How many classes a mix such as `3way` or `18:1:1` calls. A whole pattern has no mix.
fn receivers(row: &Row) -> Option<usize> {
    let mix = split_name(row).1.split('-').next()?;
    match mix.strip_suffix("way") {
        Some(count) => count.parse().ok(),
        None => mix.split(':').map(|weight| weight.parse().ok().map(|weight: u32| usize::from(weight > 0))).sum(),
    }
}

/// The geometric mean of Rung's time over a peer's, on the cases with three or more receivers, and their number.
pub fn mean_of_many_receivers(rows: &[&Row], peer: usize) -> Option<(f64, usize)> {
    let many: Vec<_> = rows.iter().filter(|row| receivers(row) >= Some(3)).map(|row| row.ratios[peer]).collect();
    (!many.is_empty()).then(|| (geometric_mean(many.iter().copied()), many.len()))
}

/// Each plain call, with the fastest hand-made form of the same mix, order and place.
fn against_hand_made<'a>(rows: &[&'a Row]) -> Vec<(&'a Row, &'a Row)> {
    let of_forms = |forms: &'static [&str]| rows.iter().copied().filter(|row| forms.contains(&split_name(row).0));
    let with_rival = |plain: &'a Row| {
        let rivals = of_forms(&HAND_MADE_FORMS).filter(|rival| split_name(rival).1 == split_name(plain).1);
        Some((plain, rivals.min_by(|a, b| a.rung.mean.total_cmp(&b.rung.mean))?))
    };
    of_forms(&PLAIN_FORMS).filter_map(with_rival).collect()
}

/// Each polluted case, with the `clean` case of its class.
fn against_clean_twins<'a>(rows: &[&'a Row]) -> Vec<(&'a Row, &'a Row)> {
    let with_twin = |&polluted: &&'a Row| {
        let twin = rows.iter().find(|twin| split_name(twin) == (split_name(polluted).0, "clean"))?;
        (twin.case != polluted.case).then_some((polluted, *twin))
    };
    rows.iter().filter_map(with_twin).collect()
}

/// Empty if the report has none of the cases.
pub fn figures(report: &Report) -> String {
    let (rows, mut text) = (rows(report), String::new());
    for (index, peer) in report.peers.iter().enumerate() {
        if let Some((mean, cases)) = mean_of_many_receivers(&rows, index) {
            text += &format!("\nRung over {peer}, on the {cases} cases with three or more receivers: {mean:.2}\n");
        }
    }
    let tables = [
        ("A plain call over the fastest hand-made form, both on Rung", against_hand_made(&rows)),
        ("A polluted case over its clean twin, both on Rung", against_clean_twins(&rows)),
    ];
    for (title, pairs) in tables.iter().filter(|(_, pairs)| !pairs.is_empty()) {
        text += &format!("\n{title}\n");
        for (row, other) in pairs {
            let ratio = row.rung.mean / other.rung.mean;
            text += &format!("{:34} {ratio:5.2}  of {}\n", row.short_name(), other.short_name());
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_are_held_against_their_own_kind() {
        let report = Report::of_dispatch(&[
            ("Abstract 100:0 shuffled call", 1.0, 1.0),
            ("Abstract 18:1:1 shuffled call", 3.0, 12.0),
            ("Interface 8way long call", 4.0, 4.0),
            ("Switch 18:1:1 shuffled call", 4.0, 8.0),
            ("Peeled 18:1:1 shuffled call", 2.0, 4.0),
            ("Peeled 18:1:1 shuffled loop", 1.0, 2.0),
            ("SharedHelper shared", 5.0, 1.0),
            ("SharedHelper clean", 4.0, 1.0),
        ]);
        let words = figures(&report).split_whitespace().collect::<Vec<_>>().join(" ");
        let expected = "Rung over HotSpot 17, on the 5 cases with three or more receivers: 0.50 \
            A plain call over the fastest hand-made form, both on Rung \
            Abstract-18:1:1-shuffled-call 1.50 of Peeled-18:1:1-shuffled-call \
            A polluted case over its clean twin, both on Rung SharedHelper-shared 1.25 of SharedHelper-clean";
        assert_eq!(words, expected);
    }
}
