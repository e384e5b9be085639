FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --release --locked --package longshore --features temporal \
    && cp target/release/longshore /longshore

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/longshore --shell /usr/sbin/nologin longshore \
    && install --directory --owner longshore --group longshore --mode 700 /var/lib/longshore
COPY --from=build /longshore /usr/local/bin/longshore

USER 10001:10001
WORKDIR /var/lib/longshore
ENV LONGSHORE_DATA_DIR=/var/lib/longshore LONGSHORE_LISTEN=0.0.0.0:8686
VOLUME /var/lib/longshore
EXPOSE 8686
HEALTHCHECK --interval=10s --start-period=30s \
    CMD curl --fail --silent http://127.0.0.1:8686/readyz || curl --fail --silent --insecure https://127.0.0.1:8686/readyz
ENTRYPOINT ["longshore"]
CMD ["serve"]
