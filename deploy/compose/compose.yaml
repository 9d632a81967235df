# One Rushlight that keeps its stores in Qdrant. docs/operations.md has the steps.
services:
  rushlight:
    build: ../..
    image: rushlight:0.1.0
    # Naming a model downloads nothing: consent on the web page, or with `rushlight pull`.
    command: serve ${MODEL:-}
    environment:
      RUSHLIGHT_API_KEY: ${RUSHLIGHT_API_KEY:?set it to a long random string}
      RUSHLIGHT_ALLOWED_HOSTS: '["rushlight"]'
      RUSHLIGHT_RAG__QDRANT_URL: http://qdrant:6333
      RUSHLIGHT_RAG__QDRANT_API_KEY: ${QDRANT_API_KEY:?set it to a long random string}
    ports:
      - 127.0.0.1:8642:8642
    networks: [default, index]
    volumes:
      - rushlight-data:/data
    tmpfs: [/tmp]
    mem_limit: ${MEMORY:-2g}
    init: true
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    depends_on:
      qdrant:
        condition: service_healthy

  qdrant:
    image: qdrant/qdrant:v1.20.2-unprivileged
    environment:
      QDRANT__SERVICE__API_KEY: ${QDRANT_API_KEY:?set it to a long random string}
      QDRANT__TELEMETRY_DISABLED: "true"
    networks: [index]
    volumes:
      - qdrant-data:/qdrant/storage
    healthcheck:
      # The image has no curl.
      test: [CMD, bash, -c, ": < /dev/tcp/127.0.0.1/6333"]
      interval: 5s
      retries: 24
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

networks:
  index:
    internal: true

volumes:
  rushlight-data:
  qdrant-data:
