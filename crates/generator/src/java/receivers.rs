//! The type `Shape`: up to a dozen classes with tiny methods, of which each phase brings its own mix.

use crate::random::Random;
use crate::sketch::declaration;

/// Each method, and bodies for it. Most are pure; a few can throw or have an effect.
const METHODS: [(&str, &[&str]); 5] = [
    ("int size(int x)", &["x + %", "x * %", "x ^ n", "n * n + %", "%", "x >> %", "x - n", "x < n ? % : x", "-x"]),
    ("int kind()", &["%", "%", "%", "n"]),
    ("double weight()", &["%.5", "n * 0.25", "-0.0", "n / %.0"]),
    ("boolean isRound()", &["true", "false", "n > %"]),
    ("Shape other()", &["this", "FIRST", "SECOND", "new S0(n)"]),
];
const IMPURE_SIZES: [&str; 4] = ["n++", "% / (x + n & 63)", "si += x", "ai[x >>> 29] + n"];

pub fn family(random: &Random, classes: usize) -> String {
    let (is_interface, sealed) = (random.one_in(2), random.pick(&["", "sealed ", "sealed "]));
    let (kind, link) = if is_interface { ("interface", "implements") } else { ("abstract static class", "extends") };
    let mut text = format!("{sealed}{kind} Shape {{\n");
    text += &format!("static final Shape FIRST = new S0(5), SECOND = new S{}(-2);\n", random.below(classes));
    text.extend(METHODS.iter().map(|(head, _)| format!("public abstract {head};\n")));
    // Only a sealed family whose classes are all loaded can be covered by tests.
    if !sealed.is_empty() && !random.one_in(3) {
        let literals: Vec<_> = (0..classes).map(|class| format!("S{class}.class")).collect();
        text += &format!("static final Class<?>[] ALL = {{{}}};\n", literals.join(", "));
    }
    let is_pure = random.one_in(2);
    for class in 0..classes {
        let parent = (class > 0 && random.one_in(4)).then(|| random.below(class));
        let marked = if random.one_in(4) { "Marked" } else { "" };
        text += &match (parent, marked, is_interface) {
            (Some(parent), "", _) => format!("static class S{class} extends S{parent} {{\n"),
            (Some(parent), ..) => format!("static class S{class} extends S{parent} implements Marked {{\n"),
            (None, ..) => {
                let open = if sealed.is_empty() { "" } else { "non-sealed " };
                let joint = if marked.is_empty() {
                    ""
                } else if is_interface {
                    ", "
                } else {
                    " implements "
                };
                format!("{open}static class S{class} {link} Shape{joint}{marked} {{\n")
            }
        };
        text += &match parent {
            Some(_) => format!("S{class}(int x) {{ super(x); }}\n"),
            None => format!("int n;\nS{class}(int x) {{ n = x; }}\n"),
        };
        for (index, (head, bodies)) in METHODS.iter().enumerate().filter(|_| parent.is_none() || random.one_in(3)) {
            let bodies = if index == 0 && !is_pure && random.one_in(4) { &IMPURE_SIZES[..] } else { bodies };
            let body = random.pick(bodies).replace('%', &random.between(1, 20).to_string());
            text += &format!("public {head} {{ return {body}; }}\n");
        }
        text += "}\n";
    }
    declaration("Shape", &(close_leaves(random, text, classes) + &mixes(random, classes) + "}\n"))
}

/// Makes most classes final that have no subclass, so that a sealed family can be closed altogether.
fn close_leaves(random: &Random, mut text: String, classes: usize) -> String {
    for class in (0..classes).filter(|_| !random.one_in(8)) {
        if !text.contains(&format!("extends S{class} ")) {
            let head = format!("static class S{class} ");
            text = text.replace(&format!("non-sealed {head}"), &head).replace(&head, &format!("final {head}"));
        }
    }
    text
}

/// It loads a class only once a phase needs it.
fn mixes(random: &Random, classes: usize) -> String {
    let mut text = String::from("static final Shape[][] MIXES = new Shape[4][];\n");
    text +=
        "static Shape[] opaqueMix() { return MIXES[phase] != null ? MIXES[phase] : (MIXES[phase] = opaqueNew()); }\n";
    text += "static Shape[] opaqueNew() {\nShape[] mix = new Shape[16];\nfor (int i = 0; i < 16; i++) {\n";
    text += "mix[i] = (Shape) (switch (";
    let digits = (0..crate::PHASES).flat_map(|phase| {
        let (first, count) = (random.below(classes), random.pick(&[1, 2, 3, 3, 4, 6, 8, 12]));
        // A first mix that lacks one class alone is the closest that a sealed family comes to being covered.
        let count = if phase == 0 && random.one_in(2) { classes - 1 } else { count };
        let is_skewed = random.one_in(3);
        (0..16).map(move |at| (first + if is_skewed && !random.one_in(3) { 0 } else { at % count }) % classes)
    });
    let letters: String = digits.map(|class| char::from(b'a' + class as u8)).collect();
    text += &format!("\"{letters}\".charAt(phase * 16 + i) - 'a') {{\n");
    text.extend((1..classes).map(|class| format!("case {class} -> pass(new S{class}(i));\n")));
    text + "default -> pass(new S0(i));\n});\n}\nreturn mix;\n}\n"
}
