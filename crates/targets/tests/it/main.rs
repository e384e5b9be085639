/// Makes a test of each listed function of the enclosing module, for one target. Each gets a fresh one.
macro_rules! test_each {
    ($target:ident, $landing:expr, [$($case:ident),* $(,)?]) => {
        fn $target() -> longshore_testkit::Landing {
            $landing
        }

        mod $target {
            $(
                #[tokio::test(flavor = "multi_thread")]
                async fn $case() {
                    super::$case(&super::$target()).await;
                }
            )*
        }
    };
}

/// Makes a test of each listed function of the parent module. Each gets a fresh subject.
macro_rules! cases {
    ($subject:expr; [$($case:ident)*]) => {$(
        #[tokio::test(flavor = "multi_thread")]
        async fn $case() {
            super::$case(&$subject).await;
        }
    )*};
}

mod file;
mod loading;
mod publisher_suite;
mod suite;
mod table;
