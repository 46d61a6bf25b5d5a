//! A Hermes whose files are full.

use crate::peer::machine;

const SETTINGS: &str = ".hermes/config.yaml";

#[test]
fn remember_names_who_lacks_the_fact_and_the_command_that_gives_it() {
    let machine = machine().with_four();
    machine.fill_hermes();
    let machine = machine.installed();
    let said =
        machine.memrepo(&["remember", "Prefers metric units"]).ok().says("hermes was not given it").never_says("codex");
    machine.follow_advice("", &said, "memrepo install --inline");
    assert!(machine.read(SETTINGS).contains("Prefers metric units"));
    machine.memrepo(&["remember", "Drinks green tea"]).ok().never_says("not given");
    let json = machine.memrepo(&["remember", "Builds go to ${HOME}/out", "--json"]).ok().json();
    assert_eq!(json["not_given"][0]["harness"], "hermes");
    assert!(machine.read(SETTINGS).contains("green tea") && !machine.read(SETTINGS).contains("${"));
}

#[test]
fn the_users_settings_and_hint_stay_and_come_back_byte_for_byte() {
    let own = "# Mine\r\nagent:\r\n  environment_hint: >-\r\n    Runs on a\r\n    small board.\r\n  max_turns: 9\r\nmodel: small";
    let machine = machine().with_four();
    machine.write(SETTINGS, own);
    machine.hermes_adds("Lives in Oslo");
    let machine = machine.installed();
    machine.remembers("Prefers metric units");
    machine.memrepo(&["install", "--yes", "--inline", "hermes"]).ok();
    let settings = machine.read(SETTINGS);
    assert!(
        settings.contains("\"Runs on a small board.\\n") && settings.contains("metric") && !settings.contains("Oslo")
    );
    assert_eq!(machine.hermes_entries(), ["Lives in Oslo"]);
    machine.memrepo(&["adapt", "--check"]).ok();
    machine.memrepo(&["forget", &machine.id_of("metric")]).ok();
    assert!(!machine.read(SETTINGS).contains("metric"));
    machine.memrepo(&["uninstall"]).ok();
    assert_eq!(machine.read(SETTINGS), own);
}
