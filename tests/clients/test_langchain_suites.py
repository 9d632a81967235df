"""LangChain's own conformance suites. Their image, audio and PDF tests skip themselves."""

from cases import EMBEDDER, MODEL
from langchain_openai import ChatOpenAI, OpenAIEmbeddings
from langchain_tests import integration_tests


class TestChat(integration_tests.ChatModelIntegrationTests):
    chat_model_class = ChatOpenAI
    chat_model_params = {"model": MODEL, "stream_usage": True}
    supports_json_mode = True


class TestResponses(integration_tests.ChatModelIntegrationTests):
    chat_model_class = ChatOpenAI
    chat_model_params = {"model": MODEL, "use_responses_api": True}
    supports_json_mode = True


class TestEmbeddings(integration_tests.EmbeddingsIntegrationTests):
    embeddings_class = OpenAIEmbeddings
    embedding_model_params = {"model": EMBEDDER, "check_embedding_ctx_length": False}
