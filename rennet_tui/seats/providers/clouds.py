"""The `bedrock` and `vertex` providers: Claude on those clouds, by the Anthropic SDK's clients."""

import os
from typing import TYPE_CHECKING

from rennet_tui.seats.providers.api import MessagesApi
from rennet_tui.seats.providers.faults import Endpoint, bad_credentials
from rennet_tui.seats.providers.loading import import_sdk
from rennet_tui.seats.providers.services import BEDROCK, VERTEX
from rennet_tui.seats.request import NoModelError
from rennet_tui.seats.retries import NO_PINGS_FACTOR

if TYPE_CHECKING:
    from rennet_tui.seats.providers.messages import Client


class Bedrock(MessagesApi):
    url_variable = "ANTHROPIC_BEDROCK_BASE_URL"

    def _connect(self) -> tuple["Client", Endpoint]:
        BEDROCK.check_extra()
        anthropic = import_sdk("anthropic")
        import boto3
        from botocore.exceptions import BotoCoreError, ClientError

        stall_seconds = self._stall_seconds * NO_PINGS_FACTOR  # it is silent while a model thinks
        try:
            client = anthropic.AsyncAnthropicBedrock(**self._client_options(stall_seconds))
            signs_in = client.api_key or boto3.Session().get_credentials()
        except ValueError:
            raise NoModelError("Bedrock needs a region.", "Set AWS_REGION.") from None
        except (BotoCoreError, ClientError) as error:
            raise bad_credentials(error) from None
        remedy = "Set AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK, or run: aws login"
        if not signs_in:
            raise NoModelError("No AWS credentials were found.", remedy)
        return client, Endpoint(
            sdk=anthropic,
            url=str(client.base_url),
            stall_seconds=stall_seconds,
            key_remedy=remedy,
            down_remedy="Check the network and AWS_REGION.",
            secret=client.api_key or "",
            credential_errors=(BotoCoreError, ClientError),
        )


class Vertex(MessagesApi):
    url_variable = "ANTHROPIC_VERTEX_BASE_URL"

    def _connect(self) -> tuple["Client", Endpoint]:
        VERTEX.check_extra()
        anthropic = import_sdk("anthropic")
        import google.auth
        from google.auth.exceptions import GoogleAuthError

        try:
            credentials, project = google.auth.default(
                scopes=["https://www.googleapis.com/auth/cloud-platform"]
            )
        except GoogleAuthError as error:
            raise bad_credentials(error) from None
        if not (project := os.environ.get("ANTHROPIC_VERTEX_PROJECT_ID") or project):
            raise NoModelError("Vertex needs a project.", "Set ANTHROPIC_VERTEX_PROJECT_ID.")
        # Code goes to no region that the user has not named.
        if not os.environ.get("CLOUD_ML_REGION"):
            raise NoModelError("Vertex needs a region.", "Set CLOUD_ML_REGION, such as to global.")
        options = self._client_options(self._stall_seconds)
        client = anthropic.AsyncAnthropicVertex(
            credentials=credentials, project_id=project, **options
        )
        return client, Endpoint(
            sdk=anthropic,
            url=str(client.base_url),
            stall_seconds=self._stall_seconds,
            key_remedy="Run: gcloud auth application-default login",
            down_remedy="Check the network and CLOUD_ML_REGION.",
            credential_errors=(GoogleAuthError,),
        )
