# Caddy gets a certificate for SIDELINE_URL's host, and is then the only way in.
services:
  web:
    ports: !reset []
    environment:
      SIDELINE_URL: ${SIDELINE_URL:?Set it in .env, such as https://sideline.example.org}
      FORWARDED_ALLOW_IPS: "*"

  proxy:
    image: caddy:2
    restart: unless-stopped
    command: [caddy, reverse-proxy, --from, "${SIDELINE_URL}", --to, "web:8000"]
    ports: ["80:80", "443:443"]
    volumes: [certificates:/data]
    depends_on: [web]

volumes: { certificates: {} }
