# A server without TensorFlow. Mount a warehouse folder at /warehouse, and train elsewhere.
FROM python:3.14-slim
WORKDIR /source
COPY pyproject.toml constraints.txt ./
RUN pip install --no-cache-dir --constraint constraints.txt --group serving
COPY cli cli
COPY recsys recsys
COPY sql sql
COPY warehouse warehouse
RUN pip install --no-cache-dir --no-deps .
RUN useradd --uid 1000 --create-home recsys && install -d -o recsys /warehouse
USER recsys
WORKDIR /warehouse
ENV RECSYS_WAREHOUSE=/warehouse
EXPOSE 8000
CMD ["recsys", "serve", "--host", "0.0.0.0"]
