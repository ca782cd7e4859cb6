# From the top of the repository: docker build -f packaging/Dockerfile -t stuckctl:0.1.0 .
FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm ci && npm run binary && mkdir /unpacked && tar -xzf build/*.tar.gz -C /unpacked

# The executable needs glibc and libstdc++, and nothing else.
FROM debian:bookworm-slim
COPY --from=build /unpacked/stuckctl /usr/local/bin/stuckctl
COPY --from=build /unpacked/LICENSE* /unpacked/THIRD-PARTY-NOTICES.txt /usr/share/doc/stuckctl/
USER 65532:65532
ENTRYPOINT ["stuckctl"]
