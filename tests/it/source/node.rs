use flakeward::report::Test;

use super::Project;

const SUITE: &str = r#"
import { start as boot } from './helpers';
import * as ids from '../src/ids.js';
const { items } = require('../src/cache');
let total = '~total';
let hidden = '~hidden';
jest.useFakeTimers('~timers');
beforeAll(() => boot('~all'));
describe('cart', () => {
  let cart = '~cart';
  beforeEach(() => { log('~each'); });
  it('adds', async () => { const hidden = log('~adds', total, cart, ids.next(), items); });
  it.each([[1, 2]])('adds %i and %i', (a, b) => { log('~each-row'); });
  it('adds 1 and 1', () => { log('~literal'); });
  test.each`n ${1}`('takes $n off', () => { log('~table'); });
  describe.each(['eu'])('in %s', (zone) => {
    afterEach(() => { log('~zone'); });
    it(`doesn't tax ${zone}`, function () { log('~tax'); });
  });
});
describe('basket', () => {
  beforeEach(() => { log('~basket-each'); });
  it('adds', () => { log('~basket'); });
  it('holds ' + n + ' pears', () => { log('~sum'); });
});
--- tests/helpers/index.js
export * from './server';
--- tests/helpers/server.js
export const start = () => log('~start');
export function stop() { log('~stop'); }
--- src/ids.ts
let last: string = '~last';
export function next(): string { log('~product'); return last; }
--- src/cache.js
export const items = new Map('~items');
--- jest.setup.js
afterEach(() => log('~global'));
"#;

const SET_UP: &str = "each timers all global start";

#[test]
fn hooks_of_enclosing_blocks_and_imported_state_in_every_dialect() {
    for ending in ["js", "mjs", "ts", "tsx"] {
        let path = format!("tests/cart.test.{ending}");
        let project = Project::new(&format!("\n--- {path}{SUITE}"));
        project.expect(&path, "cart > adds", &format!("adds | {SET_UP} | total cart items last"));
    }
}

#[test]
fn jest_names_no_file() {
    let project = Project::new(&format!("\n--- tests/cart.test.js{SUITE}"));
    let expect = |title: &str, expected: &str| project.expect(title, title, expected);
    expect("cart adds 1 and 2", &format!("each-row | {SET_UP} |"));
    expect("cart adds 1 and 1", &format!("literal | {SET_UP} |"));
    expect("cart takes 10 off", &format!("table | {SET_UP} |"));
    expect("cart in eu doesn't tax eu", &format!("tax | zone {SET_UP} |"));
    expect("basket adds", "basket | basket-each timers all global start |");
    expect("basket holds 3 pears", "sum | basket-each timers all global start |");
    expect("cart removes", "none");
    expect("trolley adds", "none");
}

#[test]
fn other_reporters_spread_the_title_differently() {
    let project = Project::new(&format!("\n--- tests/cart.test.js{SUITE}"));
    let spellings = [
        Test::new("basket", "adds", "".into(), None),
        Test::new("adds", "basket adds", "".into(), None),
        Test::new("test", "adds", "basket".into(), None),
        Test::new("cart.test.js", "basket › adds", "".into(), None),
    ];
    for test in spellings {
        assert!(project.marks_of(&test, &[]).starts_with("basket |"), "{test:?}");
    }
    project.expect("tests/cart.test.js", "adds", "none");
    project.expect("tests/gone.test.js", "basket > adds", "none");
    project.expect("tests/cart.test.js", "tests/cart.test.js", "total hidden | timers all global start |");
}

#[test]
fn another_languages_test_is_not_taken_for_a_title() {
    let project =
        Project::new("\n--- a.test.js\ntest('adds', () => {});\ndescribe(Cart.name, () => it('adds', () => {}));");
    project.expect("shop.CartTest", "adds", "none");
    Project::new("\n--- a.test.js\ntest('adds', () => {});").expect("CartTest", "adds", "none");
}

#[test]
fn the_trace_chooses_between_files_with_one_title() {
    let project = Project::new(
        "\n--- a/cart.test.js\ntest('adds', () => log('~a'));\n--- b/cart.test.js\ntest('adds', () => log('~b'));",
    );
    let test = Test::new(" adds", " adds", "".into(), None);
    assert_eq!(project.marks_of(&test, &[]), "none");
    assert_eq!(project.marks_of(&test, &["/ci/node_modules/a/cart.test.js", "file:///ci/b/cart.test.js"]), "b |  |");
}
