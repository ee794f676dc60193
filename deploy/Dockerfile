# From the top of a checkout: docker build -f deploy/Dockerfile -t collided:1.1.0 .
FROM debian:13-slim AS build
WORKDIR /source
COPY deploy/install-packages deploy/packages.txt deploy/
RUN deploy/install-packages deploy/packages.txt
COPY CMakeLists.txt ./
COPY src src
RUN cmake -B build -DCOLLIDED_INSTALL=OFF \
 && cmake --build build --parallel "$(nproc)" --target collided \
 && strip build/collided
# The libraries to install are read from the program. dpkg-shlibdeps insists on a control file.
RUN mkdir debian && touch debian/control \
 && dpkg-shlibdeps -O build/collided >substitutions \
 && sed -n 's/^shlibs:Depends=//p' substitutions >libraries

# The level importer is left out: the server never opens a level file, and the parsers are larger than it is.
FROM debian:13-slim
COPY --from=build /source/libraries /tmp/libraries
RUN apt-get update \
 && DEBIAN_FRONTEND=noninteractive apt-get satisfy -y --no-install-recommends "$(cat /tmp/libraries)" \
 && apt-get clean && rm -r /var/lib/apt/lists/* /tmp/libraries \
 && useradd --uid 7420 --user-group --home-dir /var/lib/collided --shell /usr/sbin/nologin collided \
 && install -d -o collided -g collided -m 700 /var/lib/collided
COPY --from=build /source/build/collided /usr/local/bin/collided
COPY LICENSE /usr/local/share/doc/collided/copyright
# A number, so that Kubernetes can tell that it is not root.
USER 7420:7420
ENV COLLIDED_LISTEN=0.0.0.0:7420 COLLIDED_HTTP=0.0.0.0:7421
EXPOSE 7420 7421
HEALTHCHECK --interval=10s --timeout=3s --start-period=60s CMD ["collided", "status"]
ENTRYPOINT ["collided"]
CMD ["serve"]
