# Not yet built or run by this project. From the top of the repository:
#
#   docker build -f configs/Dockerfile -t carryover .
#   docker run --rm -i --user "$(id -u):$(id -g)" -v "$PWD:/workspace" \
#     -v "$HOME/.carryover:/home/carryover/.carryover" \
#     -v "$HOME/.gitconfig:/home/carryover/.gitconfig:ro" carryover
#
# Create ~/.carryover first. The container sees no client's transcripts, and
# takes no turns with a Carryover that knows the project by another path.
FROM golang:1.26-bookworm AS build
WORKDIR /source
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make build

FROM debian:bookworm-slim
RUN apt-get update \
	&& apt-get install -y --no-install-recommends ca-certificates git \
	&& rm -rf /var/lib/apt/lists/* \
	&& useradd --create-home --uid 1000 carryover \
	&& chmod 755 /home/carryover
COPY --from=build /source/bin/ /usr/local/bin/
USER carryover
ENV HOME=/home/carryover CARRYOVER_WORKSPACE=/workspace
WORKDIR /workspace
ENTRYPOINT ["carryover"]
CMD ["serve"]
