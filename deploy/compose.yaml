# Two servers behind nginx. docs/hosting.md says how to start it.
x-server: &server
  build: ..
  entrypoint: [chalknet]
  command: [--share, --no-browser, --port, "8645"]
  restart: unless-stopped

x-settings: &settings
  CHALKNET_HOME: /data
  CHALKNET_PUBLIC_URL: ${CHALKNET_PUBLIC_URL:?such as https://example.edu/chalknet}
  CHALKNET_VISITORS: labs
  CHALKNET_PASSPHRASE: ${CHALKNET_PASSPHRASE:?what teachers type to invite a class}
  # No port of theirs is published, so only nginx can reach them.
  FORWARDED_ALLOW_IPS: "*"

services:
  a:
    <<: *server
    environment:
      <<: *settings
      CHALKNET_LETTER: A
    volumes: [rooms-a:/data]

  b:
    <<: *server
    environment:
      <<: *settings
      CHALKNET_LETTER: B
    volumes: [rooms-b:/data]

  nginx:
    image: nginx:stable
    depends_on:
      a: { condition: service_started, restart: true }
      b: { condition: service_started, restart: true }
    ports: ["443:443"]
    restart: unless-stopped
    volumes:
      - ./nginx-main.conf:/etc/nginx/nginx.conf:ro
      - ./nginx.conf:/etc/nginx/conf.d/chalknet.conf:ro
      - ${CHALKNET_TLS:?the folder of fullchain.pem and privkey.pem}:/etc/nginx/tls:ro

volumes:
  rooms-a:
  rooms-b:
