# The viewer's files, which page.c embeds.

VIEWER := userspace/report/viewer

# A page's modules are joined into one inline script, each after those that it imports.
$(BUILD)/viewer/index.js: $(addprefix $(VIEWER)/,dom.js format.js summary.js labels.js index.js)
$(BUILD)/viewer/profile.js: $(addprefix $(VIEWER)/,dom.js format.js summary.js labels.js kinds.js \
                              tree.js boxes.js search.js painter.js graph.js tooltip.js profile.js)
$(BUILD)/viewer/index.js $(BUILD)/viewer/profile.js:
	@mkdir -p $(@D)
	sed -e '/^import .*;$$/d' -e '/^import /,/;$$/d' $^ > $@

$(call objects_of,userspace/report/page.c): $(BUILD)/viewer/index.js $(BUILD)/viewer/profile.js \
                                            $(addprefix $(VIEWER)/,style.css index.html profile.html)
