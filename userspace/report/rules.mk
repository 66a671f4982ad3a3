# The viewer's files, which page.c embeds. A page has one script and one style sheet.

VIEWER         := userspace/report/viewer
VIEWER_BUNDLER := userspace/report/bundle.awk
VIEWER_SOURCES := $(wildcard $(addprefix $(VIEWER)/,*.js *.css */*.js */*.css))
VIEWER_BUNDLES := $(foreach page,index profile diff,$(addprefix $(BUILD)/viewer/$(page),.js .css))

$(VIEWER_BUNDLES): $(VIEWER_BUNDLER) $(VIEWER_SOURCES)
	@mkdir -p $(@D)
	awk -v part=$(if $(filter %.css,$@),style,script) -f $< $(VIEWER)/$(basename $(@F)).js > $@

$(call objects_of,userspace/report/page.c): $(VIEWER_BUNDLES) $(wildcard $(VIEWER)/*.html)
