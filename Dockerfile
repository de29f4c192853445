FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
# git reads a repository for GitHub's webhooks, and curl serves the health check.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home --home-dir /data flakeward
COPY --from=build /source/target/release/flakeward /usr/local/bin/
USER flakeward
WORKDIR /data
ENV FLAKEWARD_LISTEN=0.0.0.0:7878
EXPOSE 7878
ENTRYPOINT ["flakeward"]
CMD ["serve"]
