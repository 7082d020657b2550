from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'"
)


class ContentSecurityPolicyMiddleware(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        is_api_docs = request.resolver_match and request.resolver_match.url_name == "api-docs"
        inline_styles = "; style-src 'self' 'unsafe-inline'" if is_api_docs else ""
        response.headers.setdefault("Content-Security-Policy", POLICY + inline_styles)
        return response
