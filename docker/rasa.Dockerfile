# The agent: Rasa 3.6 on Python 3.10, with its model trained in. It keeps nothing, and needs no volume.
FROM python:3.10-slim
COPY agent/requirements.txt /opt/requirements.txt
RUN pip install --no-cache-dir --no-deps --requirement /opt/requirements.txt \
    && useradd --uid 10001 --user-group lifeweave \
    && install -d -o lifeweave -g lifeweave /opt/project
USER 10001:10001
ENV HOME=/tmp
ENV RASA_TELEMETRY_ENABLED=false
ENV SQLALCHEMY_SILENCE_UBER_WARNING=1
ENV TF_CPP_MIN_LOG_LEVEL=3
ENV OMP_NUM_THREADS=1
WORKDIR /opt/project
COPY --chown=lifeweave agent agent
COPY --chown=lifeweave nlu_data nlu_data
RUN ["python", "-m", "rasa", "train", "--config", "agent/config.yml", "--domain", "agent/domain.yml", "--data", "agent/rules.yml", "nlu_data", "--out", ".", "--fixed-model-name", "model"]
EXPOSE 5005
HEALTHCHECK --interval=15s --timeout=10s --start-period=2m CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 5005); c.request('GET', '/webhooks/lifeweave/'); exit(c.getresponse().status != 200)"]
CMD ["python", "-W", "ignore", "-m", "agent", "model.tar.gz", "--host", "0.0.0.0", "--port", "5005"]
