kind: function
id: fhir-from-hl7
description: Writes HL7 v2 values as FHIR R4
script: |
  /** Keeps the precision of a date. FHIR wants a time with seconds and an offset. */
  function fhirDateTime(timestamp, zone) {
    if (!timestamp) return '';
    const date = qie.parseDate(timestamp, null, zone);
    const digits = timestamp.match(/^\d*/)[0].length;
    if (digits > 8) return qie.formatDate("yyyy-MM-dd'T'HH:mm:ssXXX", date, zone);
    return timestamp.slice(0, digits).match(/^\d{4}|\d\d/g).join('-');
  }

  function fhirConcept(path) {
    const [code, display, name] = [1, 2, 3].map((n) => message.getValue(`${path}.${n}`));
    const system = qie.doTableLookup(name, '', 'fhir-code-systems');
    return { coding: [code && { system, code, display }], text: display };
  }

  function fhirInterpretation(code) {
    const system = 'http://terminology.hl7.org/CodeSystem/v3-ObservationInterpretation';
    const isStandard = ['N', 'A', 'AA', 'L', 'LL', 'H', 'HH', 'S', 'I', 'R'].includes(code);
    return isStandard ? { coding: [{ system, code }] } : { text: code };
  }

  /** An OBX segment's value, under the name that its type has in an Observation. */
  function fhirValue(obx) {
    const type = message.getValue(`${obx}-2`);
    const values = message.getAllValues(`${obx}-5`).filter(Boolean);
    if (!values.length) return {};
    if (['ST', 'TX', 'FT'].includes(type)) return { valueString: values.join('\n') };
    if (values.length > 1) throw new Error(`${obx}-5 repeats, which only text may`);
    if (['CE', 'CWE'].includes(type)) return { valueCodeableConcept: fhirConcept(`${obx}-5`) };
    if (!['NM', 'SN'].includes(type)) throw new Error(`${obx}-2: no mapping for the type ${type}`);

    const unit = message.getValue(`${obx}-6.1`);
    const text = values[0].replaceAll('^', '').trim();
    const number = values[0].trim().match(/^(?:=?\^|([<>]=?)\^?)?\+?(-?)0*(\d*)(\.\d+)?\^*$/);
    // Such as a titre, 1:64, or a range.
    if (!number || !/\d/.test(text)) return { valueString: `${text} ${unit}`.trim() };
    const [, comparator, sign, whole, fraction = ''] = number;
    // As a JavaScript number, 4.10 would lose the zero that states its precision.
    const value = JSON.rawJSON(`${sign}${whole || 0}${fraction}`);
    const isUcum = unit && message.getValue(`${obx}-6.3`) === 'UCUM';
    const coded = isUcum ? { system: 'http://unitsofmeasure.org', code: unit } : {};
    return { valueQuantity: { value, comparator, unit, ...coded } };
  }

  /** A bundle's entry that leaves a resource with the same identifier as it is. */
  function createIfNew(resource) {
    const request = { method: 'POST', url: resource.resourceType, ifNoneExist: searchFor(resource) };
    return { fullUrl: `urn:uuid:${qie.getUUID()}`, resource, request };
  }

  /** A bundle's entry that replaces a resource with the same identifier. */
  function createOrUpdate(resource) {
    const request = { method: 'PUT', url: `${resource.resourceType}?${searchFor(resource)}` };
    return { fullUrl: `urn:uuid:${qie.getUUID()}`, resource, request };
  }

  function searchFor({ identifier: [{ system, value }] }) {
    const escaped = value.replace(/[\\$,|]/g, '\\$&'); // in a search, a bare comma means "or"
    return `identifier=${encodeURIComponent(`${system}|${escaped}`)}`;
  }

  function fhirTransaction(entry) {
    const bundle = withoutEmpties({ resourceType: 'Bundle', type: 'transaction', entry });
    return qie.parseJSONString(JSON.stringify(bundle, null, 2));
  }

  /** FHIR allows no empty text, array or object. */
  function withoutEmpties(value) {
    if (typeof value !== 'object' || JSON.isRawJSON(value)) return value || undefined;
    const kept = Object.entries(value)
      .map(([name, item]) => [name, withoutEmpties(item)])
      .filter(([, item]) => item);
    if (!kept.length) return undefined;
    return Array.isArray(value) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
  }
