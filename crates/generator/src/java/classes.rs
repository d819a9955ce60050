//! A whole program: helpers, a class hierarchy, more helpers, the tests, and what the driver calls.

use super::method::{Helper, LATE_CLASSES, Library, Method, Theme, Variable};
use super::receivers;
use super::types::{LONGEST_ARRAY, Primitive, SHORTEST_ARRAY, Type};
use crate::random::Random;
use crate::sketch::{declaration, optional};

/// The statics and small classes that every program starts with.
const PRELUDE: &str = include_str!("../../java/Main.txt");
/// The classes and methods that shapes use.
const SUPPORT: &str = include_str!("../../java/Support.txt");
const TESTS: usize = 4;
/// Bytecodes that a test runs in one phase.
const WORK: u32 = 150_000;
const DEAREST_SHAPE: u32 = 1500;

/// Returns the marked text, and how often each test is called in a phase.
pub fn program(random: &Random) -> (String, Vec<u32>) {
    let (classes, shapes) = (LATE_CLASSES + random.between(1, 8) as usize, random.pick(&[2, 3, 3, 4, 5, 8, 9, 12]));
    let mut library = Library { classes, shapes, ..Library::default() };
    let mut text = [PRELUDE, SUPPORT, &receivers::family(random, shapes)].concat();
    text.extend((0..2).map(|_| helper(random, &mut library, 40)));
    text += &hierarchy(random, &mut library);
    text.extend((0..2).map(|_| helper(random, &mut library, 150)));
    let (tests, calls): (String, Vec<u32>) = (0..TESTS).map(|index| test(random, &mut library, index)).unzip();
    (text + &tests + &driver_methods(random, &library, &calls) + "}\n", calls)
}

fn helper(random: &Random, library: &mut Library, budget: u32) -> String {
    let result = random.weighted(&Primitive::NUMBERS);
    let mut method = Method::new(random, library, result, budget);
    let name = method.name("m");
    // More than fit in registers, now and then.
    let count = if random.one_in(5) { random.between(5, 9) } else { random.between(0, 2) };
    let parameters: Vec<Type> = (0..count).map(|_| method.any_type()).collect();
    let names: Vec<String> = parameters.iter().map(|&of| method.add_variable(of)).collect();
    let is_recursive = random.one_in(5);
    let body = method.body(1, |method| {
        let arguments: String = names.iter().map(|name| format!(", {name}")).collect();
        // First, since the statements may change `x`.
        let recursion = format!("if ((h & 3) != 0) h += {name}((int) h - 1{arguments});\n");
        optional(if is_recursive { &recursion } else { "" }) + &method.block(3, 2)
    });
    let cost = method.cost * if is_recursive { 3 } else { 1 };
    let list: String = parameters.iter().zip(&names).map(|(of, name)| format!(", {} {name}", of.name())).collect();
    let modifiers = if random.one_in(6) { "static synchronized" } else { "static" };
    let text = declaration(&name, &format!("{modifiers} {} {name}(int x{list}) {{\n{body}}}\n", result.name()));
    library.helpers.push(Helper { name, parameters, result, cost });
    text
}

/// `f` has many bodies. `g` has one, or few, until a late class overrides it.
fn hierarchy(random: &Random, library: &mut Library) -> String {
    let classes = library.classes;
    let mut dearest = 0;
    let mut method = |head: &str, result: Primitive| {
        let mut method = Method::new(random, library, result, 30);
        method.variables.push(Variable { name: "v".into(), of: super::types::INT });
        if head.contains("Cell c") {
            method.variables.push(Variable { name: "c".into(), of: Type::Cell });
        }
        let body = match random.one_in(3) {
            true => method.body(0, |method| method.block(2, 1)),
            false => format!("return {} + {};\n", method.value(result, 2), random.below(100)),
        };
        dearest = dearest.max(method.cost);
        format!("public {}{} {head} {{\n{body}}}\n", random.weighted(&[(7, ""), (1, "synchronized ")]), result.name())
    };
    let (f, g, apply) = ("f(int x)", "g(int x, Cell c)", "apply(int x)");
    let sealed = random.pick(&["", "sealed "]);
    let mut text = format!("abstract {sealed}static class Base implements Op {{\nint v;\nBase(int x) {{ v = x; }}\n");
    text += "abstract int f(int x);\npublic int apply(int x) { return f(x) + 1; }\n";
    text += &(method(g, Primitive::Long) + "}\n");
    for class in 0..classes {
        let is_late = class >= classes - LATE_CLASSES;
        let parent = (class > 0 && random.one_in(2)).then(|| random.below(class.min(classes - LATE_CLASSES)));
        let modifier = if parent.is_none() && !sealed.is_empty() { "non-sealed " } else { "" };
        let superclass = parent.map_or("Base".into(), |parent| format!("K{parent}"));
        let marked = random.pick(&["", "", " implements Marked"]);
        text += &format!("{modifier}static class K{class} extends {superclass}{marked} {{\n");
        text += &format!("K{class}(int x) {{ super(x); }}\n");
        if is_late {
            text += &format!("static Base make(int x) {{ return new K{class}(x); }}\n");
        }
        match parent {
            None => text += &method(f, Primitive::Int),
            Some(_) if is_late || random.one_in(2) => text += &optional(&method(f, Primitive::Int)),
            Some(_) => {}
        }
        if random.one_in(if is_late { 1 } else { 8 }) {
            text += &optional(&method(g, Primitive::Long));
        }
        if random.one_in(4) {
            text += &optional(&method(apply, Primitive::Int));
        }
        text += "}\n";
        if is_late {
            let body = format!("return now == 0 ? old : K{class}.make(old.v);");
            text += &format!("static Base grow{class}(Base old, int now) {{ {body} }}\n");
        }
    }
    library.virtual_cost = Some(dearest / 2 + 10);
    text
}

/// Returns the method, and how often to call it in a phase.
fn test(random: &Random, library: &mut Library, index: usize) -> (String, u32) {
    // A few run for long enough to reach tier 2 at the usual thresholds.
    let is_long = random.one_in(16);
    let is_one_loop = random.one_in(8);
    let budget = if is_long || is_one_loop { 100 } else { random.pick(&[150, 400, 800]) };
    let mut method = Method::new(random, library, Primitive::Long, budget);
    // With little else around them, shapes get the optimization that they are meant for.
    let is_shapes =
        !is_long && !is_one_loop && !matches!(method.theme, Theme::Arithmetic | Theme::Ranges) && !random.one_in(3);
    let body = method.body(if is_shapes { random.between(1, 3) } else { random.between(3, 7) }, |method| {
        method.budget += method.cost;
        if is_shapes {
            return shapes(method);
        }
        // An array loop costs so much that the budget seldom has room for one.
        let starts_with_arrays = !is_long && !is_one_loop && (method.theme == Theme::Arrays || random.one_in(4));
        method.budget += if starts_with_arrays { 300 } else { 0 };
        let start = if starts_with_arrays { method.array_loop(1) } else { String::new() };
        start
            + &match random.below(3) {
                _ if is_one_loop => method.long_loop(if is_long { 128_000 } else { 2400 }),
                0 => method.block(8, 3),
                _ => format!("try {{\n{}}} catch (RuntimeException e) {{\nh++;\n}}\n", method.block(8, 3)),
            }
    });
    let calls = match (is_one_loop, is_long) {
        (true, _) => 1,
        (false, true) => 6000,
        (false, false) => (WORK / method.cost).clamp(150, 1000),
    };
    // The long run of one loop is made once, and not in each phase.
    let guard = if is_one_loop && is_long { "if (phase != 1) return 0;\n" } else { "" };
    let name = format!("t{index}");
    (declaration(&name, &format!("static long {name}(int x) {{\n{guard}{body}}}\n")), calls)
}

fn shapes(method: &mut Method<'_>) -> String {
    let mut text = String::new();
    for _ in 0..method.random.between(2, 3) {
        method.budget = method.cost + DEAREST_SHAPE;
        let shape = method.shape().unwrap_or_default();
        text += &match method.random.one_in(4) {
            true => format!("try {{\n{shape}}} catch (RuntimeException e) {{\nh++;\n}}\n"),
            false => shape,
        };
    }
    text
}

fn driver_methods(random: &Random, library: &Library, calls: &[u32]) -> String {
    let mut text = format!("protected int tests() {{ return {TESTS}; }}\n");
    let list: Vec<String> = calls.iter().map(u32::to_string).collect();
    text += &format!("protected int calls(int test) {{ return new int[] {{{}}}[test]; }}\n", list.join(", "));
    text += "protected long call(int test, int x) {\n";
    text.extend((0..TESTS).map(|test| optional(&format!("if (test == {test}) return t{test}(x);\n"))));
    text += "return 0;\n}\nprotected void enter(int next) {\nphase = next;\n";
    text += "for (int i = 0; i < 8; i++) {\npool[i] = new K0(i);\n";
    // Each phase has its own mix of receivers.
    for phase in 0..crate::PHASES {
        for _ in 0..random.pick(&[0, 1, 2, 3, 7]) {
            let (class, slots) = (random.below(library.classes - LATE_CLASSES), random.bits() & random.bits() & 255);
            text += &optional(&format!("if (next == {phase} && ({slots} >> i & 1) != 0) pool[i] = new K{class}(i);\n"));
        }
    }
    text + &format!("}}\nreset({} + next);\n}}\n", random.between(SHORTEST_ARRAY, LONGEST_ARRAY - crate::PHASES))
}
