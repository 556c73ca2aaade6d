# Build from the repository's root: docker build -f deploy/Dockerfile -t steward:0.2.0 .
FROM node:22-bookworm AS build
WORKDIR /opt/steward
COPY . .
RUN npm ci --no-audit --no-fund && npm prune --omit=dev --ignore-scripts

FROM node:22-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git git-lfs gnupg openssh-client procps tini \
  && rm -rf /var/lib/apt/lists/* \
  && install -d -o node -g node /data \
  && usermod --home /data node \
  && ln -s /opt/steward/bin/steward.js /usr/local/bin/steward \
  && ln -s steward /usr/local/bin/sf
COPY --from=build /opt/steward/package.json /opt/steward/package.json
COPY --from=build /opt/steward/LICENSE /opt/steward/LICENSE
COPY --from=build /opt/steward/node_modules /opt/steward/node_modules
COPY --from=build /opt/steward/bin /opt/steward/bin
COPY --from=build /opt/steward/dist /opt/steward/dist
COPY --from=build /opt/steward/docs /opt/steward/docs
COPY --from=build /opt/steward/playbooks /opt/steward/playbooks
USER 1000:1000
ENV HOME=/data
WORKDIR /data
EXPOSE 7420
# tini collects the processes that gates and agents orphan.
ENTRYPOINT ["tini", "--", "steward"]
