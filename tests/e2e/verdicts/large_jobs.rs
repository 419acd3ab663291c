//! A large job is answered within the time and memory of a small machine.

use super::checked;
use super::limits::{capped, refused};

const AXES: &str = "matrix.a = 'range(1000)'\nmatrix.b = 'range(5000)'\n";

#[test]
fn where_sifts_ten_million_combinations() {
    let keys = format!(
        "{AXES}matrix.c = [0.5, 2.5]\nlet.sum = 'a + b'\nmatrix.where = 'sum == 5998 && c > 1'"
    );
    let listed = capped(&checked(&keys), "test --list");
    assert_eq!(listed.exits(0).stdout.trim(), "a.job.toml[a=999,b=4999,c=2.5]");
    refused(&format!("{AXES}matrix.where = 'a > 900'"), "100,000");
    refused(&format!("{AXES}matrix.where = 'a + (1 << 62) + (1 << 62) < b'"), "overflow");
    refused(&format!("{AXES}matrix.t = ['u', 'v']\nmatrix.where = \"t == 'w'\""), "1 million");
}

#[test]
fn where_keeps_the_same_cases_in_a_large_matrix_as_in_a_small_one() {
    let listed = |end: usize| {
        let keys = format!(
            "matrix.a = 'range(-7, {end}, 3)'
matrix.pair = [{{ p = 2, q = 'one' }}, {{ p = 0, q = 'two' }}, {{ p = -3, q = 'three' }}]
matrix.on = [true, false]
matrix.where = 'a < 20 && p != 0 && (a / p % 2 == 0 || !on)'"
        );
        checked(&keys).kernjob("test --list").exits(0).stdout.clone()
    };
    assert_eq!(listed(20), listed(20_000));
}

#[test]
fn many_cases_of_many_values_and_long_lists_are_refused() {
    let params: String = (0..200).map(|index| format!("params.p{index} = 0\n")).collect();
    let cases: String = (0..60_000).map(|index| format!("{{ name = '{index}' }},")).collect();
    refused(&format!("{params}cases = [{cases}]"), "3 million");
    refused(&format!("params.deep = [{}]", "[[[0]]],".repeat(2_000_000)), "2 million");
}
