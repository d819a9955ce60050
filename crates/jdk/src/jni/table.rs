//! The function table behind a `JNIEnv`, by the indices of the JNI specification.

use super::calls::{Arrayed, Listed};
use super::{
    Env, VERSION_10, arrays, bind, buffers, calls, classes, exceptions, fields, invocation, objects, references,
    strings,
};

#[repr(transparent)]
pub(super) struct Table<const N: usize>(pub [*const (); N]);

// SAFETY: the pointers are those of functions, and never change.
unsafe impl<const N: usize> Sync for Table<N> {}

/// Each row is `first index => function`, or `first index, count, step => function`. Unnamed entries are null.
macro_rules! table {
    ($($first:literal $(, $count:literal, $step:literal)? => $function:expr,)*) => {{
        let mut table = Table([std::ptr::null(); _]);
        $(
            let (count, step) = [$(($count, $step),)? (1, 1)][0];
            let mut done = 0;
            while done < count {
                table.0[$first + done * step] = $function as *const ();
                done += 1;
            }
        )*
        table
    }};
}
pub(super) use table;

extern "C" fn version(_: Env) -> i32 {
    VERSION_10
}

pub(super) static FUNCTIONS: Table<234> = table! {
    4 => version,
    5 => classes::define_class,
    6 => classes::find_class,
    7 => classes::from_reflected_method,
    8 => classes::from_reflected_field,
    9 => classes::to_reflected_method,
    10 => classes::superclass,
    11 => classes::is_assignable,
    12 => classes::to_reflected_field,
    13 => exceptions::throw,
    14 => exceptions::throw_new,
    15 => exceptions::pending,
    16 => exceptions::describe,
    17 => exceptions::clear,
    18 => exceptions::fatal_error,
    19 => references::push_local_frame,
    20 => references::pop_local_frame,
    21 => references::new_global,
    22 => references::delete_global_or_weak,
    23 => references::delete_local,
    24 => references::is_same,
    25 => references::new_local,
    26 => references::ensure_local_capacity,
    27 => objects::allocate,
    28 => calls::new_object_variadic,
    29 => calls::new_object::<Listed>,
    30 => calls::new_object::<Arrayed>,
    31 => objects::class_of,
    32 => objects::is_instance,
    33 => calls::method_id::<false>,
    34, 10, 3 => calls::call_virtual_variadic,
    35, 10, 3 => calls::call_virtual::<Listed>,
    36, 10, 3 => calls::call_virtual::<Arrayed>,
    64, 10, 3 => calls::call_nonvirtual_variadic,
    65, 10, 3 => calls::call_nonvirtual::<Listed>,
    66, 10, 3 => calls::call_nonvirtual::<Arrayed>,
    94 => fields::field_id::<false>,
    95, 9, 1 => fields::get_field,
    104, 9, 1 => fields::set_field,
    113 => calls::method_id::<true>,
    114, 10, 3 => calls::call_static_variadic,
    115, 10, 3 => calls::call_static::<Listed>,
    116, 10, 3 => calls::call_static::<Arrayed>,
    144 => fields::field_id::<true>,
    145, 9, 1 => fields::get_field,
    154, 9, 1 => fields::set_field,
    163 => strings::from_units,
    164 => strings::length,
    165 => strings::get_units,
    166 => arrays::free,
    167 => strings::from_utf,
    168 => strings::utf_length,
    169 => strings::get_utf,
    170 => arrays::free,
    171 => arrays::length,
    172 => arrays::new_objects,
    173 => arrays::get_element,
    174 => arrays::set_element,
    175 => arrays::new_primitives::<0>,
    176 => arrays::new_primitives::<1>,
    177 => arrays::new_primitives::<2>,
    178 => arrays::new_primitives::<3>,
    179 => arrays::new_primitives::<4>,
    180 => arrays::new_primitives::<5>,
    181 => arrays::new_primitives::<6>,
    182 => arrays::new_primitives::<7>,
    183, 8, 1 => arrays::get_elements,
    191, 8, 1 => arrays::release_elements,
    199, 8, 1 => arrays::get_region,
    207, 8, 1 => arrays::set_region,
    215 => bind::register_natives,
    216 => bind::unregister_natives,
    217 => objects::monitor_enter,
    218 => objects::monitor_exit,
    219 => invocation::get_java_vm,
    220 => strings::get_region,
    221 => strings::get_utf_region,
    222 => arrays::get_critical,
    223 => arrays::release_critical,
    224 => strings::get_units,
    225 => arrays::free,
    226 => references::new_weak,
    227 => references::delete_global_or_weak,
    228 => exceptions::is_pending,
    229 => buffers::new_direct,
    230 => buffers::address,
    231 => buffers::capacity,
    232 => references::kind,
    233 => classes::module,
};

const _: () = {
    let mut index = 4;
    while index < FUNCTIONS.0.len() {
        assert!(!FUNCTIONS.0[index].is_null(), "every entry has a function");
        index += 1;
    }
};
