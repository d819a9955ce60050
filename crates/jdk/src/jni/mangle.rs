//! The names of the C functions behind native methods.

use std::fmt::Write;

/// The short and the long name, in the order in which they are tried. The parts are in UTF-16, the class's with
/// slashes. `None` if a part cannot be told from an escape, in which case JNI gives the method no name.
pub fn symbol_names(class: &[u16], method: &[u16], descriptor: &[u16]) -> Option<[String; 2]> {
    let parameters = descriptor.get(1..descriptor.iter().rposition(|&unit| unit == u16::from(b')'))?)?;
    let short = format!("Java_{}_{}", escape(class)?, escape(method)?);
    let long = format!("{short}__{}", escape(parameters)?);
    Some([short, long])
}

fn escape(name: &[u16]) -> Option<String> {
    let mut text = String::with_capacity(name.len());
    let mut follows_separator = true;
    for &unit in name {
        match u8::try_from(unit) {
            Ok(b'0'..=b'3') if follows_separator => return None,
            Ok(byte) if byte.is_ascii_alphanumeric() => text.push(byte.into()),
            Ok(b'/') => text.push('_'),
            Ok(b'_') => text.push_str("_1"),
            Ok(b';') => text.push_str("_2"),
            Ok(b'[') => text.push_str("_3"),
            _ => write!(text, "_0{unit:04x}").ok()?,
        }
        follows_separator = unit == u16::from(b'/');
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    fn names(class: &str, method: &str, descriptor: &str) -> Option<[String; 2]> {
        let [class, method, descriptor] = [class, method, descriptor].map(|text| Vec::from_iter(text.encode_utf16()));
        super::symbol_names(&class, &method, &descriptor)
    }

    #[test]
    fn names_are_escaped() {
        let [short, long] = names("p/A$B", "do_é", "(I[Ljava/lang/String;)V").unwrap();
        assert_eq!(short, "Java_p_A_00024B_do_1_000e9");
        assert_eq!(long, "Java_p_A_00024B_do_1_000e9__I_3Ljava_lang_String_2");
    }

    #[test]
    fn a_name_that_would_read_as_an_escape_has_no_symbol() {
        assert_eq!(names("p/1A", "m", "()V"), None);
        assert!(names("p/4A", "m1", "()V").is_some());
    }
}
