//! Shows how tier 2's time and memory grow with the size of a method.

use std::path::Path;
use std::time::Duration;

use super::runner::{Rung, RungOptions, is_tier_2_compile};
use super::{least, process};
use crate::{Result, tools};

/// The large method has this many times the parts of the usual one, and is near the most that tier 2 takes.
const GROWTH: usize = 10;
const LIMIT: Duration = Duration::from_secs(120);

/// A kind of method, made of one part over and over. `#` in the part stands for its number.
struct Shape {
    name: &'static str,
    part: &'static str,
    usual_parts: usize,
}

const SHAPES: [Shape; 6] = [
    Shape { name: "Straight", part: "x = x * 31 + (y ^ #); y += x >>> 3;", usual_parts: 140 },
    Shape { name: "Memory", part: "a[x & 15] += cell.value; cell.value = a[# & 15] ^ y; x += y;", usual_parts: 80 },
    Shape { name: "Branches", part: "x = x * 31 + #; if ((x & 64) == 0) y += x; else x ^= y >>> 5;", usual_parts: 90 },
    Shape { name: "Loops", part: "for (int i = 0; i < a.length; i++) a[i] += x + #; x += a[3];", usual_parts: 65 },
    Shape {
        name: "Allocations",
        part: "{ Cell c = new Cell(x + #); if ((x & 63) == 0) kept = c; x = x * 31 + c.value + y; }",
        usual_parts: 60,
    },
    Shape { name: "Calls", part: "x = STEPS[x >>> 7 & 1].applyAsInt(x + #); y += mix(x, y);", usual_parts: 85 },
];

#[derive(clap::Args)]
pub struct Options {
    /// Processes for each method; the best counts
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..=1000))]
    runs: u32,
    /// Keep the generated programs in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<std::path::PathBuf>,
    #[command(flatten)]
    rung: RungOptions,
}

impl Shape {
    /// The smallest method shows what the process needs anyway.
    fn sizes(&self) -> [usize; 3] {
        [1, self.usual_parts, self.usual_parts * GROWTH]
    }

    fn program(&self, parts: usize) -> String {
        let body: String =
            (0..parts).map(|n| format!("        {}\n", self.part.replace('#', &n.to_string()))).collect();
        let name = self.name;
        format!(
            "public class {name}{parts} {{
    static final class Cell {{ int value; Cell(int value) {{ this.value = value; }} }}
    static final java.util.function.IntUnaryOperator[] STEPS = {{x -> x * 31 + 7, x -> x * 17 ^ 5}};
    static Cell kept;

    static int mix(int x, int y) {{ return x ^ y >>> 3; }}

    static int large(int x, int y, int[] a, Cell cell) {{
{body}        return x + y;
    }}

    public static void main(String[] args) {{
        int[] a = new int[16];
        for (int i = 0, x = 0; i < 7000; i++) x = large(x + i, i * 0x9e3779b9, a, new Cell(i));
    }}
}}
"
        )
    }
}

/// The best of several compiles of one method.
struct Cost {
    bytecode_bytes: f64,
    milliseconds: f64,
    peak_megabytes: f64,
}

pub fn run(options: &Options) -> Result<()> {
    let rung = Rung::find_or_build(&options.rung)?;
    let scratch = tempfile::tempdir()?;
    let folder = options.keep.as_deref().unwrap_or(scratch.path());
    let mut sources = Vec::new();
    for shape in &SHAPES {
        for parts in shape.sizes() {
            let path = folder.join(format!("{}{parts}.java", shape.name));
            tools::write(&path, &shape.program(parts))?;
            sources.push(path);
        }
    }
    let classes = tools::compile_java(&rung.jdk, &sources)?;
    println!("| method | bytes of bytecode | compile time, ms | exponent | memory, MB | exponent |");
    println!("|---|---|---|---|---|---|");
    for shape in &SHAPES {
        let cost = |parts| {
            let class = format!("{}{parts}", shape.name);
            measure(&rung, classes.path(), &class, options.runs).map_err(|error| format!("{class}: {error}"))
        };
        let [smallest, usual, large] = shape.sizes().map(cost);
        let (floor, costs) = (smallest?.peak_megabytes, [usual?, large?]);
        let bytes = costs.each_ref().map(|cost| cost.bytecode_bytes);
        let time = growth(bytes, costs.each_ref().map(|cost| cost.milliseconds));
        let memory = growth(bytes, costs.map(|cost| cost.peak_megabytes - floor));
        println!("| {} | {} to {} | {time} | {memory} |", shape.name.to_lowercase(), bytes[0], bytes[1]);
    }
    Ok(())
}

/// Two cells of the table. The exponent is 1 for linear growth, and 2 for quadratic.
fn growth(sizes: [f64; 2], [usual, large]: [f64; 2]) -> String {
    let exponent = (large / usual).log(sizes[1] / sizes[0]);
    let exponent = if exponent.is_finite() { format!("{exponent:.2}") } else { "too small to tell".to_owned() };
    format!("{usual:.1} to {large:.1} | {exponent}")
}

fn measure(rung: &Rung, classes: &Path, class: &str, runs: u32) -> Result<Cost> {
    let (method, mut bytecode_bytes, mut times, mut peaks) = (format!("{class}::large"), 0.0, vec![], vec![]);
    for _ in 0..runs {
        let (run, events) = rung.logged(|mut vm| {
            process::measure(vm.args(["--dont-inline", &method, "-cp"]).arg(classes).arg(class), LIMIT)
        })?;
        let compile = events.iter().find(|it| is_tier_2_compile(it) && it["method"] == *method && it["osr"] == false);
        let number = |field| compile.and_then(|it| it[field].as_f64()).ok_or("tier 2 did not compile the method");
        bytecode_bytes = number("bytecode_bytes")?;
        times.push(number("duration_us")? / 1e3);
        peaks.push(run.peak_bytes as f64 / f64::from(1 << 20));
    }
    Ok(Cost { bytecode_bytes, milliseconds: least(&times), peak_megabytes: least(&peaks) })
}

#[cfg(test)]
mod tests {
    use super::growth;

    #[test]
    fn the_exponent_tells_linear_from_quadratic() {
        assert_eq!(growth([100.0, 1000.0], [2.0, 20.0]), "2.0 to 20.0 | 1.00");
        assert_eq!(growth([100.0, 1000.0], [2.0, 200.0]), "2.0 to 200.0 | 2.00");
        assert_eq!(growth([100.0, 1000.0], [0.0, 1.0]), "0.0 to 1.0 | too small to tell");
    }
}
