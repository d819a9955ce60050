//! The text of `--print-layout`.

use rung_events::{ClassLayout, FieldLayout, Layouts, Merge, Ownership};

use super::size;
use crate::near;
use crate::words::{Lines, counted, grouped};

pub fn write(lines: &mut Lines, layouts: &Layouts) {
    layouts.classes.iter().for_each(|layout| class(lines, layout));
    for pattern in &layouts.unmatched {
        lines.push(
            0,
            format!("warning: --print-layout '{pattern}' {}", near::matches_no_class(pattern, &layouts.loaded)),
        );
    }
}

fn class(lines: &mut Lines, layout: &ClassLayout) {
    let &ClassLayout { header_bytes, instance_bytes, instances, .. } = layout;
    let in_fields: u32 = layout.fields.iter().map(|field| field.bytes).sum();
    let padding = instance_bytes - header_bytes - in_fields;
    let parts = format!("{header_bytes} of header, {in_fields} of fields, {padding} of padding");
    lines.push(0, format!("layout  {}  {instance_bytes} bytes: {parts}", layout.class));

    lines.push(2, "offset  bytes");
    let mut end = 0;
    let mut row = |offset: u32, bytes: u32, what: &str| {
        for (offset, bytes, what) in [(end, offset - end, "(padding)"), (offset, bytes, what)] {
            if bytes > 0 {
                lines.push(2, format!("{offset:6}  {bytes:5}  {what}"));
            }
        }
        end = offset + bytes;
    };
    row(0, header_bytes, "(header: class, hash, age and lock)");
    for field in &layout.fields {
        let from = field.inherited_from.as_ref().map(|class| format!("  (from {class})")).unwrap_or_default();
        row(field.offset, field.bytes, &format!("{} {}{from}", field.type_name, field.name));
    }
    row(instance_bytes, 0, "");

    if instances == 0 {
        return lines
            .push(2, "No live instance was seen. Call System.gc() while there are some, to have them counted.");
    }
    let total = size(instances * u64::from(instance_bytes));
    lines.push(2, format!("Live instances: {}, which take {total}", grouped(instances)));
    for field in &layout.fields {
        field.ownership.iter().for_each(|ownership| owned_field(lines, field, ownership, instances));
    }
}

fn owned_field(lines: &mut Lines, field: &FieldLayout, ownership: &Ownership, instances: u64) {
    let &Ownership { owned, shared, ref merge } = ownership;
    let nulls = instances - owned - shared;
    let cases = [(owned, "the only reference to its object"), (shared, "shared"), (nulls, "null")];
    let cases = cases.into_iter().filter(|&(count, _)| count > 0).map(|(count, case)| match count == instances {
        true => format!("always {case}"),
        false => format!("{case} in {}", grouped(count)),
    });
    lines.push(2, format!("{}: {}", field.name, cases.collect::<Vec<_>>().join(", ")));
    let verdict = match merge {
        _ if owned == 0 => return,
        Merge::Recursive => "it links objects of this class, so it cannot be merged".to_owned(),
        Merge::SeveralClasses => "its objects are of several classes, so no one layout would hold them".to_owned(),
        Merge::Saves { class, bytes: ..=0 } => format!("merging its {class} into this class would save nothing"),
        &Merge::Saves { ref class, bytes } => {
            let (bytes, proviso) = (bytes as u64, if shared > 0 { ", if the shared ones may be copied" } else { "" });
            let each = match bytes % instances {
                0 => counted(bytes / instances, "byte"),
                _ => format!("{:.1} bytes", bytes as f64 / instances as f64),
            };
            format!(
                "merging its {class} into this class would save {each} per instance, {} in all{proviso}",
                size(bytes)
            )
        }
    };
    lines.push(4, verdict);
}
