# For Traefik 3's file provider. The gateway is on port 8080 and the site on 3000.
# Add your Host rule and TLS settings to each router.
http:
  routers:
    anonpass:
      rule: PathPrefix(`/.well-known/anonpass`)
      priority: 3
      service: anonpass
    # Traefik cannot mark a reply by the gateway's answer, so every reply to a session is private.
    sessions:
      rule: HeaderRegexp(`Cookie`, `__Host-anonpass`)
      priority: 2
      middlewares: [clean, ask, private]
      service: site
    strangers:
      rule: PathPrefix(`/`)
      priority: 1
      middlewares: [clean, ask]
      service: site

  middlewares:
    clean:
      headers:
        customRequestHeaders: { X-Original-URI: "", X-Original-URL: "", X-Rewrite-URL: "" }
    ask:
      forwardAuth:
        address: http://127.0.0.1:8080/forward-auth
        # With true, a client's own X-Forwarded-Uri could choose the rule.
        trustForwardHeader: false
        authResponseHeadersRegex: ^Anonpass-
        authResponseHeaders: [Cookie, If-None-Match, If-Modified-Since]
    private:
      headers:
        customResponseHeaders:
          Cache-Control: private, no-store
          CDN-Cache-Control: ""
          Surrogate-Control: ""

  services:
    anonpass:
      loadBalancer: { servers: [{ url: "http://127.0.0.1:8080" }] }
    site:
      loadBalancer: { servers: [{ url: "http://127.0.0.1:3000" }] }
