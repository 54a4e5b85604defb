package secrets

import "strings"

// vendorRules cover the shapes that the imported rules lack or know too narrowly.
// They ask for a random body and leave its length open, as vendors change that.
func vendorRules() []rule {
	const body, hex = `[\w-]{20,}`, `[0-9a-f]{32,}`
	return []rule{
		prefixed("anthropic-token", `[a-z]{2,8}\d\d-`+body, "sk-ant-"),
		prefixed("openai-api-key", body, "sk-proj-", "sk-svcacct-", "sk-admin-", "sk-None-"),
		// DeepSeek, Alibaba, Moonshot, ElevenLabs, Clerk, WorkOS, LiteLLM and many more.
		prefixed("secret-key", `(?:[a-z][a-z0-9]{1,9}[_-]){0,2}[A-Za-z0-9]{20}[\w-]*`, "sk-", "sk_"),
		prefixed("aws-bedrock-api-key", `[A-Za-z0-9+/]{80,}=*`, "ABSK", "bedrock-api-key-"),
		prefixed("aws-session-token", `[A-Za-z0-9+/]{100,}=*`, "IQoJb3JpZ2lu", "FwoGZXIvYXdz"),
		prefixed("aws-appsync-key", `[a-z0-9]{26}\b`, "da2-"),
		prefixed("google-oauth-client-secret", body, "GOCSPX-"),
		prefixed("google-oauth-token", `[\w-][\w.-]{28,}[\w-]`, "ya29.", "1//0"),
		prefixed("github-token", `\w{30,}`, "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
		prefixed("slack-token", body, "xoxa-", "xoxb-", "xoxc-", "xoxe-", "xoxp-", "xoxr-", "xoxs-", "xapp-", "xwfp-"),
		prefixed("webhook-signing-secret", `[A-Za-z0-9+/]{24,}=*`, "whsec_"),
		prefixed("tailscale-key", body, "tskey-"),
		prefixed("supabase-key", body, "sb_secret_", "sbp_"),
		prefixed("notion-api-token", `[A-Za-z0-9]{40,}`, "ntn_", "secret_"),
		prefixed("tavily-api-key", body, "tvly-"),
		prefixed("firecrawl-api-key", hex, "fc-"),
		prefixed("fireworks-api-key", `[A-Za-z0-9]{22,}`, "fw_"),
		prefixed("e2b-api-key", hex, "e2b_"),
		prefixed("cursor-api-key", `[0-9a-f]{64}\b`, "key_", "crsr_"),
		prefixed("modal-token-secret", `[A-Za-z0-9]{22}\b`, "as-"),
		prefixed("voyage-api-key", `[\w-]{43}\b`, "pa-"),
		prefixed("browserbase-api-key", body, "bb_live_"),
		prefixed("trigger-dev-key", `[A-Za-z0-9]{20,}`, "tr_dev_", "tr_stg_", "tr_prod_", "tr_pat_"),
		prefixed("inngest-signing-key", `[a-z]+-`+hex, "signkey-"),
		prefixed("neon-password", `[A-Za-z0-9]{12}\b`, "npg_"),
		prefixed("aiven-password", `[\w-]{19,}`, "AVNS_"),
		prefixed("vercel-blob-token", body, "vercel_blob_rw_"),
		prefixed("mapbox-secret-token", `[\w-]{20,}\.[\w-]{20,}`, "sk.eyJ"),
		prefixed("mailgun-api-key", `[0-9a-f]{32}\b`, "key-"),
		prefixed("woocommerce-secret", `[0-9a-f]{40}\b`, "cs_"),
		prefixed("hubspot-access-token", `[a-z]{2}\d-`+uuid, "pat-"),
		prefixed("square-secret", body, "sq0csp-"),
		prefixed("linear-oauth-token", `[A-Za-z0-9]{40,}`, "lin_oauth_"),
		prefixed("dropbox-access-token", `(?:u\.)?[\w-]{130,}`, "sl."),
		prefixed("atlassian-token", `[\w=-]{100,}`, "ATATT", "ATCTT"),
		prefixed("bitbucket-app-password", `[A-Za-z0-9]{32}\b`, "ATBB"),
		prefixed("axiom-token", uuid, "xaat-", "xapt-"),
		prefixed("sonar-token", `[0-9a-f]{40}\b`, "squ_", "sqp_", "sqa_"),
		prefixed("new-relic-key", `[\w-]{27,}`, "NRAK-", "NRII-", "NRIQ-"),
		prefixed("contentful-token", body, "CFPAT-"),
		prefixed("zoho-oauth-token", `[0-9a-f]{32}\.[0-9a-f]{32}`, "1000."),
		prefixed("crates-io-token", `[A-Za-z0-9]{32}\b`, "cio"),
		{id: "mailchimp-api-key", keywords: []string{"-us"}, reach: oneWord, shortest: 36, pattern: `\b[0-9a-f]{32}-us\d\d?\b`, accept: isRandomToken},
		{id: "telegram-bot-api-token", keywords: []string{":aa"}, reach: oneWord, shortest: 42, pattern: `\d{8,10}:AA[\w-]{32,}`, accept: isRandomToken},
		webhook("discord-webhook", "/api/webhooks/", `discord(?:app)?\.com/api/webhooks/\d+/`+body),
		webhook("zapier-webhook", "hooks.zapier.com", `hooks\.zapier\.com/hooks/catch/\d+/\w{5,}`),
		webhook("make-webhook", ".make.com/", `hook\.\w+\.make\.com/[a-z0-9]{32}`),
		webhook("feishu-webhook", "/bot/v2/hook/", `open\.\w+\.\w+/open-apis/bot/v2/hook/`+uuid),
		{id: "azure-sas-signature", keywords: []string{"sig="}, reach: oneWord, shortest: 44, pattern: `[?&;]sig=([\w%+/-]{40,}=?)`, accept: isRandomToken},
	}
}

const uuid = `[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}`

func prefixed(id, body string, prefixes ...string) rule {
	r := rule{id: id, shortest: 16, accept: isRandomToken}
	for _, prefix := range prefixes {
		r.keywords = append(r.keywords, strings.ToLower(prefix))
	}
	r.pattern = `^(?:` + strings.ReplaceAll(strings.Join(prefixes, "|"), ".", `\.`) + `)` + body
	return r
}

// webhook is a rule for an address that lets anyone who has it post.
func webhook(id, keyword, address string) rule {
	return rule{id: id, keywords: []string{keyword}, reach: oneWord, pattern: `(?:https?://(?:\w+\.)?)?` + address, accept: func(c candidate) bool {
		value := c.value()
		last := value[strings.LastIndexByte(value, '/')+1:]
		return isRandom(last) || len(last) < 12 && strings.ContainsAny(last, digits)
	}}
}
