use super::*;

fn load(toml: &str, variables: &[(&str, &str)]) -> anyhow::Result<Config> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, toml)?;
    Config::load_with(Some(file.path()), variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())))
}

fn refusal(toml: &str, variables: &[(&str, &str)]) -> String {
    format!("{:#}", load(toml, variables).unwrap_err())
}

#[test]
fn the_example_loads_as_it_is_and_with_every_key_switched_on() {
    let example = include_str!("../../../../config/longshore.toml");
    assert_eq!(
        format!("{:?}", Config { files: Vec::new(), ..load(example, &[]).unwrap() }),
        format!("{:?}", Config::default())
    );

    let is_setting = |line: &&str| !line.starts_with(' ');
    let settings: Vec<_> =
        example.lines().map(|line| line.strip_prefix('#').filter(is_setting).unwrap_or(line)).collect();
    let full = load(&settings.join("\n"), &[]).unwrap();
    assert_eq!(full.path_prefix(), "/longshore");
    assert_eq!(full.webhooks["ops"].kind, WebhookKind::Dingtalk);
    assert_eq!(full.smtp.unwrap().port, Some(587));
}

#[test]
fn variables_override_the_file_and_secrets_stay_text() {
    let config = load(
        "max_active_runs = 2\n[smtp]\nhost = 'a'\nfrom = 'a@example.com'\n",
        &[
            ("LONGSHORE_MAX_ACTIVE_RUNS", "3"),
            ("LONGSHORE_MEMORY_BUDGET", "1GiB"),
            ("LONGSHORE_DIRTY_RECORDS_KEPT", "5"),
            ("LONGSHORE_LOG_FORMAT", "json"),
            ("LONGSHORE_LOCAL_ROOTS", "/a:/b"),
            ("LONGSHORE_SECRET_KEY_FILE", "/key"),
            ("LONGSHORE_SMTP__PORT", "2525"),
            ("LONGSHORE_SMTP__USERNAME", "1e3"),
            ("LONGSHORE_SMTP__PASSWORD", "007"),
            ("LONGSHORE_ADMIN_TOKEN", "true"),
            ("LONGSHORE_DATABASE_URL", ""),
        ],
    )
    .unwrap();
    assert_eq!((config.max_active_runs.get(), config.dirty_records_kept), (3, 5));
    assert_eq!((config.memory_budget, config.log_format), (ByteSize::gib(1), LogFormat::Json));
    assert_eq!(config.open_folders(), [Path::new("/a"), Path::new("/b")]);
    assert_eq!(config.secret_key_file(), Path::new("/key"));
    assert_eq!((config.admin_token, config.database_url), (Some("true".into()), None));
    let smtp = config.smtp.unwrap();
    assert_eq!((smtp.host.as_str(), smtp.port), ("a", Some(2525)));
    assert_eq!((smtp.username.as_deref(), smtp.password), (Some("1e3"), Some("007".into())));
}

#[test]
fn secrets_come_from_files() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "http://127.0.0.1/0012\r\n").unwrap();
    let path = file.path().to_str().unwrap();
    let toml = format!("admin_token = 'old'\n[webhooks.ops]\nkind = 'json'\nurl_file = '{path}'\n");
    let config = load(&toml, &[("LONGSHORE_ADMIN_TOKEN_FILE", path)]).unwrap();
    assert_eq!(config.admin_token, Some("http://127.0.0.1/0012".into()));
    assert_eq!(config.webhooks["ops"].url, "http://127.0.0.1/0012".into());
    let both = [("LONGSHORE_ADMIN_TOKEN_FILE", path), ("LONGSHORE_ADMIN_TOKEN", "x")];
    assert!(refusal("", &both).contains("not both"));
}

#[test]
fn unknown_keys_are_refused_but_other_variables_are_not_ours() {
    assert!(refusal("max_runs = 1", &[]).contains("max_runs"));
    assert!(refusal("", &[("LONGSHORE_SMTP__HOTS", "a")]).contains("smtp.hots"));
    load(
        "",
        &[("LONGSHORE_URL", "x"), ("LONGSHORE_TOKEN_FILE", "x"), ("LONGSHORE_URL_FILE", "x"), ("LONGSHORE_LOG", "x")],
    )
    .unwrap();
}

#[test]
fn refusals_quote_no_secret() {
    for toml in ["\nadmin_token = hunter2", "[webhooks.a]\nkind = 'json'\nurl = 'hunter2'", "admin_token = 'hunter2 x'"]
    {
        assert!(!refusal(toml, &[]).contains("hunter2"), "{toml}");
    }
    assert!(refusal("\nadmin_token = hunter2", &[]).contains("line 2"));
}

#[test]
fn temporal_needs_postgres_and_a_plain_address() {
    assert!(refusal("[temporal]", &[]).contains("needs the state in PostgreSQL"));
    let with = |key| [("LONGSHORE_DATABASE_URL", "postgres://db/state"), key];
    for address in ["https://temporal:7233", "temporal", "temporal:7233/path"] {
        assert!(refusal("", &with(("LONGSHORE_TEMPORAL__ADDRESS", address))).contains("a host and a port"));
    }
    let uses_tls = |key| load("", &with(key)).unwrap().temporal.unwrap().uses_tls();
    assert!(uses_tls(("LONGSHORE_TEMPORAL__API_KEY", "007")));
    assert!(!uses_tls(("LONGSHORE_TEMPORAL__ADDRESS", "[::1]:7233")));
}

#[test]
fn a_database_password_needs_no_escaping() {
    let variables = [("DATABASE_URL", "postgres://me@db.example.com/state"), ("DATABASE_PASSWORD", "pa$$@w/1 %41+&#")];
    let variables = variables.into_iter().map(|(key, value)| (format!("LONGSHORE_{key}"), value.to_owned()));
    let url: Url = Config::load_with(None, variables).unwrap().database_url.unwrap().expose().parse().unwrap();
    assert_eq!(url.host_str(), Some("db.example.com"));
    assert_eq!(url.query_pairs().collect::<Vec<_>>(), [("password".into(), "pa$$@w/1 %41+&#".into())]);
}
