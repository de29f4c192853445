use super::Project;

const WORKSPACE: &str = r#"
--- shop/Cargo.toml
[package]
name = "my-shop"
--- shop/src/lib.rs
mod cart;
pub static GLOBAL: &str = "~global";
--- shop/src/cart.rs
use crate::{GLOBAL, other::*};
static LAST: &str = "~last";
static UNTOUCHED: &str = "~untouched";
thread_local! { static DEPTH: &str = "~depth"; }
fn next() { log("~product", LAST); }

#[cfg(test)]
mod tests {
    use super::*;

    fn helper() { log("~helper"); }

    #[test]
    fn other() { log("~other"); }

    #[tokio::test(flavor = "~attribute")]
    // Why.
    async fn adds() { log("~adds"); helper(); next(); assert!(GLOBAL.len() > DEPTH.get()); other(); }

    #[fixture]
    fn db() -> Db { log("~db") }

    #[rstest]
    #[case(1)]
    fn fits(db: Db, #[case] n: u8) { log("~fits"); }
}
--- shop/tests/api.rs
mod common;
use common::Server;

#[test]
fn adds() { log("~api", my_shop::GLOBAL); Server::start(); }
--- shop/tests/common/mod.rs
impl Server {
    pub fn start() -> Self { log("~start") }
    pub fn unused(&self) { log("~unused") }
}
impl Drop for Server { fn drop(&mut self) { log("~drop") } }
--- shop/src/bin/tool.rs
#[test]
fn adds() { log("~tool"); }
--- tax/Cargo.toml
[package]
name = "tax"
--- tax/src/lib.rs
mod cart { mod tests { #[test] fn adds() { log("~tax"); } } }
"#;

#[test]
fn unit_tests_have_helpers_fixtures_and_statics() {
    let project = Project::new(WORKSPACE);
    project.expect("my-shop", "cart::tests::adds", "attribute adds | helper | global depth last");
    project.expect("my-shop", "cart::tests::fits::case_1", "fits | db |");
}

#[test]
fn the_binary_id_picks_the_crate() {
    let project = Project::new(WORKSPACE);
    project.expect("my-shop::api", "adds", "api | start drop | global");
    project.expect("my-shop::bin/tool", "adds", "tool |  |");
    project.expect("tax", "cart::tests::adds", "tax |  |");
    project.expect("cart::tests", "other", "other |  |");
    project.expect("billing", "cart::tests::adds", "none");
    project.expect("my-shop", "tests::adds", "none");
}
