FROM python:3.11-slim-bookworm AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY provisioning provisioning
COPY child child
COPY rag rag
COPY server server
RUN python -m venv /opt/rushlight \
    && /opt/rushlight/bin/pip install --no-cache-dir --only-binary :all: --constraint constraints.txt '.[ocr]'

FROM python:3.11-slim-bookworm
RUN groupadd --gid 10001 rushlight \
    && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /data --shell /usr/sbin/nologin rushlight \
    && install --directory --owner 10001 --group 10001 --mode 700 /data
COPY --from=build /opt/rushlight /opt/rushlight
# On this address the server refuses to start without RUSHLIGHT_API_KEY.
ENV PATH=/opt/rushlight/bin:$PATH \
    RUSHLIGHT_HOME=/data \
    RUSHLIGHT_HOST=0.0.0.0 \
    RUSHLIGHT_PORT=8642
# A number, so that Kubernetes can verify runAsNonRoot.
USER 10001:10001
VOLUME /data
EXPOSE 8642
# /health, not /ready: a server that waits for consent to its first model is well.
# The start period covers `serve MODEL --yes`, which downloads before it answers.
HEALTHCHECK --interval=30s --timeout=10s --start-period=10m \
    CMD no_proxy=127.0.0.1 python -c "import sys, urllib.request as web; web.urlopen(sys.argv[1])" "http://127.0.0.1:$RUSHLIGHT_PORT/health"
ENTRYPOINT ["rushlight"]
CMD ["serve"]
