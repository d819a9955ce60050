//! The text of `--explain`: how a method stood at the end, line by line.

use anstyle::Style;

use crate::model::{Instance, MethodId, Place};
use crate::remarks::{self, Remark, Tone};
use crate::run::{Run, line_or_bci};
use crate::styled::{BOLD, DIM, GREEN, PLAIN, Text, YELLOW};
use crate::words::listed;

/// How many of the ways in which a method came out in its callers are spelled out.
const MOST_VARIANTS: usize = 3;

pub fn write(text: &mut Text, run: &Run<'_>, method: MethodId) {
    text.heading(&[(BOLD, &run.name_and_place(method)), (PLAIN, " "), (PLAIN, &run.standing(method))]);

    let (inlined, own): (Vec<Instance<'_>>, _) = run.instances(method).iter().partition(|it| it.is_inlined());
    let mut shown = Vec::new();
    for instance in own {
        let remarks = remarks::of_instance(run, instance);
        text.line(2, &[(DIM, &run.describe(instance.code))]);
        write_remarks(text, run, &remarks);
        shown.push(gist(&remarks));
    }
    write_inlined(text, run, &inlined, &shown);

    let (drops, deopts) = (remarks::of_drops(run, method), remarks::of_deopts(run, method));
    if drops.is_some() || !deopts.is_empty() {
        text.line(2, &[(DIM, "over the whole run")]);
        drops.iter().for_each(|drops| write_remark(text, run, drops, ""));
        write_remarks(text, run, &remarks::in_source_order(deopts));
    }
}

/// What tells two compiles of a method apart: the costs that they have left.
type Gist = Vec<(u16, Option<Place>, String)>;

fn gist(remarks: &[Remark]) -> Gist {
    let costs = remarks.iter().filter(|remark| remark.tone == Tone::Cost);
    costs.map(|remark| (remark.bci, remark.inside, remark.text.clone())).collect()
}

/// Groups the callers in which the method came out the same.
fn write_inlined(text: &mut Text, run: &Run<'_>, instances: &[Instance<'_>], own: &[Gist]) {
    let mut variants: Vec<(Gist, Vec<Remark>, Vec<MethodId>)> = Vec::new();
    for &instance in instances {
        let remarks = remarks::of_instance(run, instance);
        let (gist, host) = (gist(&remarks), instance.code.method());
        match variants.iter_mut().find(|variant| variant.0 == gist) {
            Some((.., hosts)) => hosts.extend((!hosts.contains(&host)).then_some(host)),
            None => variants.push((gist, remarks, vec![host])),
        }
    }
    let rest = variants.split_off(variants.len().min(MOST_VARIANTS));
    let names = |hosts: &[MethodId]| listed(hosts.iter().map(|&host| run.short_name(host)), 3);
    for (gist, remarks, hosts) in variants {
        if own.contains(&gist) {
            text.line(2, &[(DIM, &format!("inlined into {}, with the same costs", names(&hosts)))]);
        } else {
            let (shown, alike) = hosts.split_at(1);
            text.line(2, &[(DIM, &format!("inlined into {}", names(shown)))]);
            write_remarks(text, run, &remarks);
            if !alike.is_empty() {
                text.line(2, &[(DIM, &format!("inlined into {}, with the same costs as there", names(alike)))]);
            }
        }
    }
    let others: Vec<_> = rest.into_iter().flat_map(|(.., hosts)| hosts).collect();
    if !others.is_empty() {
        text.line(2, &[(DIM, &format!("inlined in other ways into {}; explain those to see how", names(&others)))]);
    }
}

fn write_remarks(text: &mut Text, run: &Run<'_>, remarks: &[Remark]) {
    let labels: Vec<_> = remarks.iter().map(|remark| line_or_bci(remark.line, remark.bci)).collect();
    let width = labels.iter().map(String::len).max().unwrap_or(0);
    for (index, remark) in remarks.iter().enumerate() {
        let label = if labels[..index].last() == Some(&labels[index]) { "" } else { &labels[index] };
        write_remark(text, run, remark, &format!("{label:width$}  "));
    }
}

fn write_remark(text: &mut Text, run: &Run<'_>, remark: &Remark, label: &str) {
    let (style, mark): (Style, _) = match remark.tone {
        Tone::Gain => (GREEN, "+ "),
        Tone::Note => (PLAIN, "  "),
        Tone::Cost => (YELLOW, "! "),
    };
    let inside = remark.inside.map(|place| format!("in {}: ", run.located(place))).unwrap_or_default();
    text.line(4, &[(PLAIN, label), (style, mark), (DIM, &inside), (style, &remark.text)]);
    let indent = 4 + label.len() + mark.len();
    remark.details.iter().for_each(|detail| text.plain(indent, detail));
    remark.advice.iter().for_each(|advice| text.advice(indent, advice));
}
