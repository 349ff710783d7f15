//! `store serve`: its routes, its guards and its tasks. `tests/store/page.py` has the browser.

use serde_json::Value;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::PathBuf;
use std::process::Command;
use tickgate_tests::{Service, Tickgate, eventually, rows};

const TOKEN: &str = "a-token-for-the-tests";
const BROWSER: &str = "Accept: text/html,*/*;q=0.8";
const ODD_SYMBOLS: [&str; 5] = ["<b>", "=1+1", "--force", "../%41", "é &x"];
/// The last is on 2 March in New York, and on 3 March in UTC.
const TRADES: &str = "ts,symbol,price,size
2026-03-02T15:00:00Z,AAA,10,1
2026-03-02T15:01:00Z,AAA,11,2
2026-03-02T15:02:00Z,BBB,20,3
2026-03-03T15:00:00Z,AAA,12,4
2026-03-03T04:59:59Z,AAA,13,5
";

fn store() -> Tickgate {
    let tickgate = Tickgate::default();
    let odd = ODD_SYMBOLS.map(|symbol| format!("2026-03-03T16:00:00Z,{symbol},5,1\n")).concat();
    tickgate.write("trades.csv", format!("{TRADES}{odd}"));
    tickgate.ok("store add ticks trades.csv");
    std::fs::create_dir(tickgate.path("tmp")).unwrap();
    tickgate
}

fn block_paths(tickgate: &Tickgate, symbol: Option<&str>) -> Vec<String> {
    let manifest: Value = serde_json::from_slice(&tickgate.read("ticks/manifest.json")).unwrap();
    let blocks = manifest["blocks"].as_array().unwrap().iter();
    let blocks = blocks.filter(|block| symbol.is_none_or(|symbol| block["symbol"] == symbol));
    blocks.map(|block| block["path"].as_str().unwrap().to_owned()).collect()
}

/// Puts a pipe in the place of BBB's block, so that a query of BBB never ends.
fn clog(tickgate: &Tickgate) {
    let block = tickgate.path("ticks").join(&block_paths(tickgate, Some("BBB"))[0]);
    std::fs::remove_file(&block).unwrap();
    assert!(Command::new("mkfifo").arg(block).status().unwrap().success());
}

fn entries(folder: PathBuf) -> Vec<PathBuf> {
    folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect()
}

struct Reply {
    status: u16,
    head: String,
    body: Vec<u8>,
}

impl Reply {
    fn header(&self, name: &str) -> &str {
        let value = self.head.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
        value.unwrap_or_else(|| panic!("no {name} in {}", self.head))
    }

    #[track_caller]
    fn is(&self, status: u16, words: &str) {
        assert!(
            self.status == status && self.text().contains(words),
            "{}\n{}",
            self.head,
            self.text()
        );
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }
}

struct Server {
    service: Option<Service>,
    port: u16,
}

impl Server {
    fn start(tickgate: &Tickgate, flags: &str) -> Self {
        let mut command = tickgate.command(&format!("store serve ticks --listen 0 {flags}"));
        command.env("TMPDIR", tickgate.path("tmp")).env_remove("TICKGATE_TOKEN");
        let service = Service::spawn(&mut command);
        Self { port: service.address().port(), service: Some(service) }
    }

    fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// `line` is a method and a path. `headers` may replace Host and Content-Length.
    fn send(&self, line: &str, headers: &[&str], body: &str) -> Reply {
        let usual =
            [format!("Host: 127.0.0.1:{}", self.port), format!("Content-Length: {}", body.len())];
        let usual = usual.iter().filter(|it| !headers.iter().any(|own| own[..5] == it[..5]));
        let all: Vec<_> = usual.map(String::as_str).chain(headers.iter().copied()).collect();
        let request =
            format!("{line} HTTP/1.1\r\n{}\r\nConnection: close\r\n\r\n{body}", all.join("\r\n"));
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes).unwrap();
        let body = bytes.split_off(bytes.windows(4).position(|it| it == b"\r\n\r\n").unwrap() + 4);
        let head = String::from_utf8(bytes).unwrap();
        Reply { status: head[9..12].parse().unwrap(), head, body }
    }

    fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), &[], "")
    }

    fn post(&self, path: &str, form: &str) -> Reply {
        self.send(&format!("POST {path}"), &[], form)
    }

    /// Gives the task's path.
    #[track_caller]
    fn order(&self, form: &str) -> String {
        let reply = self.post("/tasks", form);
        reply.is(303, "/tasks/");
        reply.header("location").to_owned()
    }

    /// Waits for the task to end.
    fn rows(&self, task: &str) -> Reply {
        let ended = || Some(self.get(&format!("{task}/rows.csv"))).filter(|it| it.status != 409);
        eventually(|| format!("{task} to end"), ended)
    }
}

impl Drop for Server {
    /// A server that was killed would leave its clogged tasks behind.
    fn drop(&mut self) {
        let outcome = self.service.take().unwrap().stop();
        assert!(std::thread::panicking() || outcome.code == Some(0), "{outcome:?}");
    }
}

#[test]
fn serves_what_the_manifest_lists_and_nothing_else() {
    let tickgate = store();
    tickgate.write("ticks/notes.txt", "private");
    let server = Server::start(&tickgate, "");
    let before = block_paths(&tickgate, None).len();
    assert!(!server.get("/").text().contains("NEW"));
    tickgate.write("more.csv", "ts,symbol,price,size\n2026-03-04T15:00:00Z,NEW,1,1\n");
    tickgate.ok("store add ticks more.csv");
    server.get("/").is(200, ">NEW<");

    let paths = block_paths(&tickgate, None);
    assert_eq!(paths.len(), before + 1);
    for path in paths.iter().map(String::as_str).chain(["manifest.json"]) {
        let reply = server.get(&format!("/{}", path.replace('%', "%25")));
        assert_eq!((reply.status, reply.body), (200, tickgate.read(&format!("ticks/{path}"))));
    }
    for path in ["/notes.txt", "/../trades.csv", "/%2E%2E/trades.csv", "/date=2026-03-02", "/%FF"] {
        server.get(path).is(404, "no such block");
    }
    server.post("/manifest.json", "").is(405, "use GET");
    server.get("/tasks/0/cancel").is(405, "use POST");
    server.send("POST /tasks", &["Content-Length: 1000000000"], "").is(413, "at most 65536");
}

#[test]
fn a_query_over_http_equals_one_on_the_folder_and_catches_damage() {
    let tickgate = store();
    let server = Server::start(&tickgate, "");
    let remote = format!("query vwap --market {}", server.url());
    assert_eq!(tickgate.table(&remote).len(), 10);
    assert_eq!(tickgate.ok(&remote).stdout, tickgate.ok("query vwap --market ticks").stdout);

    let path = block_paths(&tickgate, Some("BBB")).remove(0);
    let mut bytes = tickgate.read(&format!("ticks/{path}"));
    bytes[20] ^= 1;
    tickgate.write(&format!("ticks/{path}"), bytes);
    let outcome = tickgate.attempt(&remote);
    assert!(outcome.code != Some(0) && outcome.stdout.is_empty(), "{outcome:?}");
    assert!(outcome.stderr.contains(&path) && outcome.stderr.contains("hash"), "{outcome:?}");
    server.rows(&server.order("query=vwap")).is(410, &path);
}

#[test]
fn refuses_other_hosts_and_origins() {
    let tickgate = store();
    let server = Server::start(&tickgate, "--allow-host ticks.test");
    let own_origin = format!("Origin: {}", server.url());
    for line in ["GET /", "GET /manifest.json", "POST /tasks"] {
        for (header, words) in [
            ("Host: other.test", "--allow-host other.test"),
            ("Host: localhost.other.test", "--allow-host"),
            ("Host: 192.0.2.1", "--allow-host"),
            ("Origin: http://other.test", "another origin"),
            ("Origin: http://127.0.0.1:1", "another origin"),
            ("Origin: null", "another origin"),
            ("Sec-Fetch-Site: cross-site", "another origin"),
            ("Sec-Fetch-Site: same-site", "another origin"),
        ] {
            server.send(line, &[header], "query=bars").is(403, words);
        }
    }
    for header in ["Host: Ticks.test:80", "Host: localhost:9", "Host: [::1]:9", &own_origin] {
        let reply = server.send("GET /", &[header], "");
        reply.is(200, "There are none yet");
        assert!(reply.header("content-security-policy").starts_with("default-src 'none'"));
    }
}

#[test]
fn a_token_guards_every_route() {
    let tickgate = store();
    tickgate.write("token", format!("{TOKEN}\n"));
    let server = Server::start(&tickgate, "--token-file token");
    let block = format!("GET /{}", block_paths(&tickgate, Some("AAA"))[0]);
    let (bearer, cookie) = (format!("Authorization: Bearer {TOKEN}"), "Cookie: tickgate-1=0");
    for line in ["GET /", "GET /manifest.json", &block, "POST /tasks", "GET /tasks/0/rows.csv"] {
        for headers in [&[][..], &[&bearer[..bearer.len() - 1]], &[cookie]] {
            server.send(line, headers, "query=bars").is(401, "token");
        }
    }
    server.send(&block, &[&bearer], "").is(200, "PAR1");
    server.post("/sign-in", "token=wrong").is(401, "not this server's token");
    let signed_in = server.post("/sign-in", &format!("token={TOKEN}"));
    let (pair, attributes) = signed_in.header("set-cookie").split_once(';').unwrap();
    assert!(attributes.contains("HttpOnly; SameSite=Strict") && !pair.contains(TOKEN));
    server.send("GET /", &[&format!("Cookie: a=b; {pair}")], "").is(200, "AAA");

    let mut query = tickgate.command(&format!("query bars --market {}", server.url()));
    let refused = query.env_remove("TICKGATE_TOKEN").output().unwrap();
    assert!(String::from_utf8_lossy(&refused.stderr).contains("TICKGATE_TOKEN"), "{refused:?}");
    let taken = query.env("TICKGATE_TOKEN", TOKEN).output().unwrap();
    assert_eq!(taken.stdout, tickgate.ok("query bars --market ticks").stdout.as_bytes());
}

#[test]
fn says_why_it_does_not_start() {
    let tickgate = store();
    let mut open = tickgate.command("store serve ticks --listen 0.0.0.0:0");
    let outcome = Service::spawn(open.env("TICKGATE_TOKEN", "")).wait();
    assert!(outcome.code == Some(2) && outcome.stderr.contains("needs a token"), "{outcome:?}");
    let outcome = Service::spawn(open.env("TICKGATE_TOKEN", "short")).wait();
    assert!(outcome.stderr.contains("TICKGATE_TOKEN: a token is 16 to"), "{outcome:?}");
    tickgate.write("empty", "");
    tickgate.fails("store serve ticks --token-file empty", 2, &["empty: a token is"]);
    tickgate.fails("store serve ticks --allow-host a:80", 2, &["no scheme or port"]);
    tickgate.fails("store serve nowhere", 2, &["nowhere", "store add"]);
    tickgate.fails("store serve tmp", 2, &["tmp", "store add"]);
    let server = Server::start(&tickgate, "");
    let again = format!("store serve ticks --listen {}", server.port);
    tickgate.fails(&again, 1, &["cannot listen", "--listen"]);
}

#[test]
fn a_task_gives_the_commands_rows() {
    let tickgate = store();
    let server = Server::start(&tickgate, "");
    let task =
        server.order("query=vwap&vwap.window=2&symbols=AAA&first=2026-03-02&last=2026-03-02");
    let direct =
        "query vwap --set window=2 --market trades.csv --symbols AAA --to 2026-03-03T05:00Z";
    assert_eq!(server.rows(&task).text(), tickgate.ok(direct).stdout);
    assert_eq!(rows(&server.rows(&task).text()).len(), 3);
    let page = server.get(&task);
    page.is(200, "<svg");
    page.is(200, "the store: reading 1 of");
    let later = server.rows(&server.order("query=bars&symbols=AAA&first=2026-03-03"));
    assert_eq!(rows(&later.text()).iter().map(|it| &it["close"]).collect::<Vec<_>>(), ["12.0"]);

    for (form, words) in [
        ("query=bars&bars.interval=--help", "interval cannot be &quot;--help&quot;: write a"),
        ("query=vwap&vwap.share=5m", "share cannot be &quot;5m&quot;: give a share from 0 to 1"),
        ("query=bars&bars.interval=36h&bars.origin=09:30", "origin cannot be"),
        ("query=arima&arima.history=2", "history cannot be"),
        ("query=trend&trend.kind=quote", "no quotes of these symbols on these dates: give trade"),
        ("query=trades.csv", "no built-in query"),
        ("query=bars&interval=5m", "bars.interval"),
        ("query=bars&bars.intreval=5m", "bars.interval"),
        ("query=bars&bars.interval=1%00m", "one line"),
        ("query=price-jump", "threshold has no default"),
        ("query=bars&symbols=AAA,ZZZ", "no symbol &quot;ZZZ"),
        ("query=bars&first=March", "YYYY-MM-DD"),
        ("query=bars&first=2026-03-03&last=2026-03-02", "after the last"),
        ("query=bars&symbols=BBB&first=2026-03-03", "nothing of these symbols"),
    ] {
        server.post("/tasks", form).is(400, words);
        let for_a_browser = server.send("POST /tasks", &[BROWSER], form);
        for_a_browser.is(303, "/?");
        server.get(for_a_browser.header("location")).is(200, words);
    }
    assert_eq!(server.get("/tasks").text().matches("id=\"task-").count(), 2);
}

#[test]
fn signing_in_leads_to_what_was_asked_for_if_it_is_on_this_server() {
    let tickgate = store();
    tickgate.write("token", TOKEN);
    let server = Server::start(&tickgate, "--token-file token");
    server.get("/tasks/7?a=b").is(401, r#"name="next" value="/tasks/7?a=b""#);
    let unsigned = |line, form| server.send(line, &[BROWSER], form).header("location").to_owned();
    assert_eq!(unsigned("POST /tasks", "query=vwap&vwap.window=5m&first="), "/?query=vwap");
    assert_eq!(unsigned("POST /tasks/7/cancel", ""), "/tasks/7");
    let again = server.get(&unsigned("POST /sign-in", "token=wrong&next=/tasks/7"));
    again.is(401, "not this server's token");
    again.is(401, r#"value="/tasks/7""#);
    for (next, path) in [
        ("/%3Fquery%3Dvwap", "/?query=vwap"),
        ("", "/"),
        ("http://other.test/", "/"),
        ("//other.test", "/"),
        ("/%5Cother.test", "/"),
        ("/%09/other.test", "/"),
        ("/a%0D%0Ab", "/"),
        ("/%C3%A9", "/"),
    ] {
        let reply = server.post("/sign-in", &format!("token={TOKEN}&next={next}"));
        assert_eq!(reply.header("location"), path);
    }
}

#[test]
fn a_users_text_stays_text() {
    let tickgate = store();
    let server = Server::start(&tickgate, "");
    let encoded: String = ODD_SYMBOLS.join(",").bytes().map(|it| format!("%{it:02X}")).collect();
    let task = server.order(&format!("query=bars&symbols={encoded}"));
    let mut symbols: Vec<_> =
        rows(&server.rows(&task).text()).iter().map(|row| row["symbol"].clone()).collect();
    symbols.sort();
    assert_eq!(symbols, ["'--force", "'=1+1", "../%41", "<b>", "é &x"]);
    let refused = "/?query=bars&bars.interval=%3Cb%3E&refused=1";
    for path in ["/", "/?find-symbol=%22%3E%3Cb%3E&symbols=%3Cb%3E", &task, refused] {
        let page = server.get(path).text();
        assert!(page.contains("&lt;b&gt;") && !page.contains("<b>"), "{page}");
    }
}

#[test]
fn tasks_wait_their_turn_and_end_with_the_server() {
    let tickgate = store();
    clog(&tickgate);
    let server = Server::start(&tickgate, "--max-running 1 --max-waiting 1");
    let (first, second) = (server.order("query=bars"), server.order("query=bars&symbols=AAA"));
    server.get(&first).is(200, "<strong>Running");
    server.get(&second).is(200, "<strong>Waiting");
    server.post("/tasks", "query=bars").is(429, "the server is full");
    let refused = server.send("POST /tasks", &[BROWSER], "query=bars");
    server.get(refused.header("location")).is(200, "the server is full");
    server.post(&format!("{first}/cancel"), "").is(303, &first);
    server.rows(&first).is(410, "Cancelled");
    server.rows(&second).is(200, "AAA");

    server.order("query=bars");
    let scratch = tickgate.path("tmp").canonicalize().unwrap();
    let is_task =
        |it: &PathBuf| it.join("cwd").read_link().is_ok_and(|it| it.starts_with(&scratch));
    let running = || entries("/proc".into()).into_iter().filter(is_task).count();
    assert_eq!((running(), entries(scratch.clone()).len()), (1, 1));
    drop(server);
    assert_eq!((running(), entries(scratch.clone()).len()), (0, 0));
}

#[test]
fn a_task_is_killed_at_its_time() {
    let tickgate = store();
    clog(&tickgate);
    let server = Server::start(&tickgate, "--task-time 50ms");
    server.rows(&server.order("query=bars")).is(410, "Timed out");
    assert!(entries(entries(tickgate.path("tmp")).remove(0)).is_empty());
}

#[test]
fn results_are_bounded_in_number_and_size() {
    let tickgate = store();
    tickgate.ok("generate --synthetic 20000 --seed 1 -o day.tg");
    tickgate.ok("store add ticks day.tg");
    for (flags, form) in [("--keep 1", "query=bars&symbols=AAA"), ("--keep-disk 1", "query=vwap")] {
        let server = Server::start(&tickgate, flags);
        let older = server.order(form);
        server.rows(&older).is(200, "AAA");
        server.rows(&server.order(form)).is(200, "AAA");
        server.get(&older).is(404, "only its latest tasks");
        assert_eq!(entries(entries(tickgate.path("tmp")).remove(0)).len(), 1);
    }
    let server = Server::start(&tickgate, "--task-disk 1");
    server.rows(&server.order("query=vwap")).is(410, "--task-disk of 1 MiB");
}
