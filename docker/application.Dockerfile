# The workspace, the REST API and the actions.
FROM python:3.11-slim AS build
# ".[gpu]" adds PyTorch, whose wheel carries CUDA, so a GPU needs no other base image.
ARG PACKAGE=.
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY graphcore graphcore
COPY agent agent
COPY nlu_data nlu_data
RUN python -m venv /opt/lifeweave \
    && /opt/lifeweave/bin/pip install --no-cache-dir --constraint constraints.txt "$PACKAGE"

FROM python:3.11-slim
COPY --from=build /opt/lifeweave /opt/lifeweave
# A new volume takes the owner and mode of the folder that it covers.
RUN useradd --uid 10001 --user-group lifeweave \
    && install -d -m 700 -o lifeweave -g lifeweave /data/cache /data/media
USER 10001:10001
ENV PATH=/opt/lifeweave/bin:$PATH
ENV HOME=/tmp
ENV LIFEWEAVE_CACHE=/data/cache
ENV HF_HOME=/data/cache/hub
ENV LIFEWEAVE_MEDIA=/data/media
EXPOSE 8000
# The first start downloads the encoder and the reader.
HEALTHCHECK --interval=15s --timeout=10s --start-period=10m CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/ready'); exit(c.getresponse().status != 200)"]
CMD ["lifeweave", "serve", "--host", "0.0.0.0", "--port", "8000", "--rasa-url", "http://rasa:5005"]
