package kernel

import "gokernel/kernel/internal/wire"

type kernelInfoReply struct {
	Status                string       `json:"status"`
	ProtocolVersion       string       `json:"protocol_version"`
	Implementation        string       `json:"implementation"`
	ImplementationVersion string       `json:"implementation_version"`
	Language              languageInfo `json:"language_info"`
	Banner                string       `json:"banner"`
	Debugger              bool         `json:"debugger"`
	HelpLinks             []helpLink   `json:"help_links"`
	SupportedFeatures     []string     `json:"supported_features"`
}

type helpLink struct {
	Text string `json:"text"`
	URL  string `json:"url"`
}

type languageInfo struct {
	Name           string `json:"name"`
	Version        string `json:"version"`
	MIMEType       string `json:"mimetype"`
	FileExtension  string `json:"file_extension"`
	PygmentsLexer  string `json:"pygments_lexer"`
	CodeMirrorMode string `json:"codemirror_mode"`
}

func (k *Kernel) kernelInfo(request) (any, error) {
	info := k.language.Info()
	links, features := []helpLink{}, []string{}
	if language, ok := k.language.Language.(Documented); ok && language.ManualURL() != "" {
		links = append(links, helpLink{"gokernel Manual", language.ManualURL()})
	}
	if k.debugger != nil {
		features = append(features, "debugger")
	}
	return kernelInfoReply{
		Status:                "ok",
		ProtocolVersion:       wire.ProtocolVersion,
		Implementation:        "gokernel",
		ImplementationVersion: info.Version,
		Banner:                info.Banner,
		Debugger:              k.debugger != nil,
		HelpLinks:             links,
		SupportedFeatures:     features,
		Language: languageInfo{
			Name:           "go",
			Version:        info.LanguageVersion,
			MIMEType:       "text/x-go",
			FileExtension:  ".go",
			PygmentsLexer:  "go",
			CodeMirrorMode: "go",
		},
	}, nil
}
