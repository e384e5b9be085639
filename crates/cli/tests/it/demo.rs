//! `longshore demo`, followed as it asks to be.

use longshore_testkit::{HOST, Process, eventually};

use crate::desk::{Desk, assert_has, sqlite_rows};

fn start(desk: &Desk) -> Process {
    let demo = desk.start(&format!("demo --listen {HOST}:0"));
    eventually("the demo has loaded", || {
        assert!(!demo.log().contains("error: "), "{}", demo.log());
        demo.log().contains("Ctrl-C").then_some(())
    });
    demo
}

fn word_after<'a>(text: &'a str, start: &str) -> &'a str {
    text.split_once(start).unwrap().1.split_whitespace().next().unwrap()
}

#[test]
fn the_demo_does_what_it_says_twice_in_a_row() {
    let desk = Desk::new();
    let rows = |query| sqlite_rows(&desk.path("data/demo/files/warehouse.db"), query).remove(0);
    for _ in 0..2 {
        let mut demo = start(&desk);
        let guide = demo.log();
        let printed: Vec<_> = guide.split_once("\norders").unwrap().1.split_whitespace().take(3).collect();
        assert_eq!(
            printed.join(" ").replace(',', ""),
            rows("select count(distinct dt) || ' 14 ' || count(*) from orders")
        );

        let user = Desk::new()
            .with("LONGSHORE_URL", word_after(&guide, "LONGSHORE_URL="))
            .with("LONGSHORE_TOKEN", word_after(&guide, "LONGSHORE_TOKEN="));
        eventually("`stock` waits", || user.run("runs stock").stdout.contains("waiting").then_some(()));
        std::fs::write(word_after(&guide, "touch "), "").unwrap();
        assert_has(&user.run("logs stock --follow").stdout, &["30 records"]);
        assert_has(&user.run("show payments").stdout, &["3 dirty", "N/A", "20260230"]);
        let replay = guide.split_once("longshore replay").unwrap().1.lines().next().unwrap();
        user.run(&format!("replay{replay}"));
        assert_eq!(rows("select '' || count(*) from payments where reference like '%-0017'"), "7");
        assert_eq!(rows("select '' || count(distinct substr(number, 1, 8)) from invoices"), "7");
        assert_has(&user.run("jobs --overdue").stdout, &["parcels"]);
        let job_file = word_after(&guide, "longshore preview ");
        assert_has(&user.run(&format!("preview {job_file} --job orders")).stdout, &["ordered_at"]);

        assert_has(&desk.expect(1, &format!("demo --listen {HOST}:0")).stderr, &["another demo is running"]);
        assert!(demo.interrupt().success(), "{}", demo.log());
    }
}

#[test]
fn the_demo_empties_no_folder_but_its_own() {
    let desk = Desk::new();
    desk.write("data/demo/notes.txt", "mine");
    assert_has(&desk.expect(1, &format!("demo --listen {HOST}:0")).stderr, &["holds other files"]);
    assert_eq!(desk.read("data/demo/notes.txt"), "mine");
}
