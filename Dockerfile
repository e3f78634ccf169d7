FROM python:3.12-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/chalknet \
    && /opt/chalknet/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.12-slim
COPY --from=build /opt/chalknet /opt/chalknet
ENV PATH=/opt/chalknet/bin:$PATH \
    CHALKNET_HOME=/data \
    CHALKNET_CACHE=/var/cache/chalknet
RUN useradd --system --uid 10001 chalknet \
    && install -d -o chalknet /data /var/cache/chalknet
USER chalknet
# Kernels are compiled for this processor. On another kind, each lab compiles again when it is first opened.
RUN python -m chalknet.engine.warm
VOLUME /data
EXPOSE 8645
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8645/healthz')"]
ENTRYPOINT ["chalknet"]
# No visitor of a container comes from its loopback address, so all of them may open rooms.
CMD ["--no-browser", "--share", "--visitors", "rooms"]
